package models_test

import (
	"strconv"
	"testing"

	"github.com/anishathalye/porcupine"

	. "github.com/raftlab/raftlab/porcupine-models"
)

func groups(gids ...int) map[int][]string {
	servers := map[int][]string{}
	for _, gid := range gids {
		servers[gid] = []string{"server of " + strconv.Itoa(gid)}
	}
	return servers
}

// config takes a digit for each shard's owner.
func config(num int, owners string, gids ...int) Config {
	c := Config{Num: num, Groups: groups(gids...)}
	for shard, digit := range owners {
		c.Shards[shard] = int(digit - '0')
	}
	return c
}

func join(gids ...int) ControllerInput  { return ControllerInput{Call: Join, Groups: groups(gids...)} }
func leave(gids ...int) ControllerInput { return ControllerInput{Call: Leave, Gids: gids} }
func move(shard, gid int) ControllerInput {
	return ControllerInput{Call: Move, Shard: shard, Gid: gid}
}

func TestAnyEvenAssignmentWithTheFewestMovesIsLegal(t *testing.T) {
	three := config(1, "1111222333", 1, 2, 3)
	for name, test := range map[string]struct {
		call  ControllerInput
		after Config
		legal bool
	}{
		"one way to make room":          {join(4), config(2, "1114224333", 1, 2, 3, 4), true},
		"another":                       {join(4), config(2, "4411222333", 1, 2, 3, 4), true},
		"an odd shard for the newcomer": {join(4), config(2, "1114224334", 1, 2, 3, 4), false},
		"too little for the newcomer":   {join(4), config(2, "1114222333", 1, 2, 3, 4), false},
		"dealt afresh":                  {join(4), config(2, "1234123412", 1, 2, 3, 4), false},
		"the wrong group joins":         {join(5), config(2, "1114224333", 1, 2, 3, 4), false},
		"a number is skipped":           {join(4), config(3, "1114224333", 1, 2, 3, 4), false},
		"a group leaves":                {leave(3), config(2, "1111222212", 1, 2), true},
		"a shard is left behind":        {leave(3), config(2, "1111222233", 1, 2), false},
		"a shard has no owner":          {leave(3), config(2, "1111222200", 1, 2), false},
		"all leave":                     {leave(1, 2, 3), config(2, ""), true},
		"all leave but keep the shards": {leave(1, 2, 3), config(2, "1111222333"), false},
		"a move unbalances":             {move(9, 1), config(2, "1111222331", 1, 2, 3), true},
		"a move is balanced again":      {move(9, 1), config(2, "3111222331", 1, 2, 3), false},
		"a move to a stranger":          {move(9, 7), config(2, "1111222337", 1, 2, 3), false},
	} {
		if got := new(Controller).Allows(test.call, three, test.after); got != test.legal {
			t.Errorf("%s: legal = %t, want %t", name, got, test.legal)
		}
	}
}

func TestAnySpreadStillNeedsOwners(t *testing.T) {
	lenient, one := Controller{AnySpread: true}, config(1, "1111111111", 1)
	if !lenient.Allows(join(2), one, config(2, "2222222221", 1, 2)) {
		t.Error("an uneven spread is refused")
	}
	if lenient.Allows(join(2), one, config(2, "1111122220", 1, 2)) {
		t.Error("a shard without an owner is allowed")
	}
}

func TestFewestMovesWithMoreGroupsThanShards(t *testing.T) {
	twelve := groups(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
	if got := config(1, "1111222333", 1, 2, 3).FewestMoves(twelve); got != 7 {
		t.Errorf("got %d, want 7: each of three groups keeps one shard", got)
	}
}

func TestControllerTellsLegalHistoriesFromIllegal(t *testing.T) {
	type history = []ControllerOperation
	var (
		empty, one, two = Config{}, config(1, "1111111111", 1), config(2, "1111122222", 1, 2)
		moved           = config(3, "2111122222", 1, 2)
		configs         = []Config{empty, one, two, moved}
	)
	change := func(from, to int64, in ControllerInput) ControllerOperation {
		return ControllerOperation{Input: in, Output: &Config{}, Call: from, Return: to}
	}
	query := func(from, to int64, num int, answer Config) ControllerOperation {
		return ControllerOperation{Input: ControllerInput{Call: Query, Num: num}, Output: &answer, Call: from, Return: to}
	}
	first, second := change(1, 2, join(1)), change(3, 4, join(2))
	lostJoin := ControllerOperation{Input: join(2), Call: 3}
	for name, test := range map[string]struct {
		history history
		legal   bool
	}{
		"the latest":                         {history{first, query(3, 4, -1, one)}, true},
		"a number from the future":           {history{first, query(3, 4, 2, one)}, true},
		"a configuration from it":            {history{first, query(3, 4, 2, two)}, false},
		"an old one":                         {history{first, second, query(5, 6, 1, one)}, true},
		"an old one that has changed":        {history{first, second, query(5, 6, 1, config(1, "1111111111", 1, 2))}, false},
		"a stale answer":                     {history{first, second, query(5, 6, -1, one)}, false},
		"concurrent joins in any order":      {history{change(1, 4, join(2)), change(2, 3, join(1))}, true},
		"joins against their order":          {history{change(1, 2, join(2)), change(3, 4, join(1))}, false},
		"a configuration from nowhere":       {history{first, second, query(5, 6, -1, moved)}, false},
		"a move":                             {history{first, second, change(5, 6, move(0, 2)), query(7, 8, -1, moved)}, true},
		"a move is lost":                     {history{first, second, change(5, 6, move(0, 2)), query(7, 8, -1, two)}, false},
		"an idle move makes nothing":         {history{first, second, change(5, 6, move(0, 1)), query(7, 8, -1, two)}, true},
		"an open join has not happened":      {history{first, lostJoin, query(5, 6, -1, one)}, true},
		"an open join has happened":          {history{first, lostJoin, query(5, 6, -1, two)}, true},
		"an open join happens and is undone": {history{first, lostJoin, query(5, 6, -1, two), query(7, 8, -1, one)}, false},
	} {
		if got := porcupine.CheckOperations((&Controller{Configs: configs}).Model().Porcupine(test.history)); got != test.legal {
			t.Errorf("%s: linearizable = %t, want %t", name, got, test.legal)
		}
	}

	repeated := config(3, "1111122222", 1, 2)
	idle := history{first, second, change(5, 6, move(0, 1)), query(7, 8, -1, repeated)}
	if !porcupine.CheckOperations((&Controller{Configs: []Config{empty, one, two, repeated}}).Model().Porcupine(idle)) {
		t.Error("an idle move may also make a configuration")
	}
}
