package lessons

import "github.com/raftlab/raftlab/internal/demo/scene"

// piggyBank is for an audience that has never heard of a server.
func piggyBank(s *script) {
	const owl, fox, cat, bee, elk = 1, 2, 3, 4, 5
	pay := func(keeper int, coins string) {
		s.do(scene.Action{Do: scene.Append, Server: keeper, Key: "coins", Value: coins})
	}
	s.say("Five friends share one piggy bank. Each keeps a ledger of it, and they can only pass notes. How do they stay agreed?")

	s.elect(owl)
	s.say("They pick one bookkeeper. Owl runs out of patience first, asks for votes, and gets more than half.")

	pay(owl, "+5")
	s.copied(owl, fox, cat, bee, elk)
	s.say("Five coins go in. Owl writes the line in pencil, and sends everyone a copy.")

	s.answer()
	s.settle(owl, fox, cat, bee, elk)
	s.say("Once three of the five have the line, it is inked in. Ink is for ever.")

	s.each(scene.Crash, bee)
	pay(owl, "+3")
	s.answer()
	s.settle(owl, fox, cat, elk)
	s.say("Bee falls asleep. No matter: four are still more than half, so three more coins are inked in.")

	s.each(scene.Restart, bee)
	s.settle(bee)
	s.say("Bee wakes up, and Owl sends the line that Bee missed.")

	s.partition([]int{owl, fox}, []int{cat, bee, elk})
	pay(owl, "-8")
	s.copied(owl, fox)
	s.wait(2 * s.hop())
	s.say("A river floods. Someone asks Owl for all eight coins, but only Fox gets the note. Two of five: it stays in pencil.")

	s.elect(cat)
	pay(cat, "-6")
	s.answer()
	s.settle(cat, bee, elk)
	s.say("Across the river, three friends pick Cat, and pay out six coins. Three is more than half, and only one side can have that.")

	s.heal()
	s.settle(owl, fox)
	s.say("The river falls. Owl and Fox rub out the pencil and copy the ink. All five agree on two coins, and no coin was spent twice.")
}
