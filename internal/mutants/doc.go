// Package mutants tests the tests. Each file LAB/NAME.patch beside this one
// changes a reference solution, to plant a bug that a default run must catch or to
// make a legal variation that it must pass. The reference itself stays clean. The
// patches in plainraft change the Raft in that folder, which then stands in for
// the reference.
//
// A patch opens with a sentence and some headers, and then has hunks as in a
// unified diff, without line numbers:
//
//	A grant from an earlier election counts toward the current one.
//	Fails: TestElection/LateVote
//	Property: Election Needs a Majority | Election Safety
//
//	@@ raft/election.go
//	-	if rf.role != candidate || rf.currentTerm != args.Term {
//	+	if rf.role != candidate {
//
// The headers are:
//
//	Fails     the part that must catch the bug, and perhaps a scenario to try first
//	Property  what the report must name; any one of several
//	Passes    parts that must not fail; a legal variation has no Fails
//	Race      "true" to build with the race detector
//	With      patches of the same folder that are applied first
//	Escapes   why a default run is known to miss the bug
//
// LAB/left-out.txt has a line "kind: reason" for each known kind of bug that has
// no patch. To try the patches and print the kill table:
//
//	go tool raftlab mutants
package mutants
