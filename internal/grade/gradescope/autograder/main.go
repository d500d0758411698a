// Autograder is the program that setup.sh builds in Gradescope's container.
package main

import (
	"context"
	"log"
	"os"

	"github.com/raftlab/raftlab/internal/grade/gradescope"
)

func main() {
	steps := map[string]func(gradescope.Autograder, context.Context) error{
		"prepare": gradescope.Autograder.Prepare,
		"grade":   gradescope.Autograder.Grade,
	}
	if len(os.Args) != 3 || steps[os.Args[1]] == nil {
		log.Fatal("usage: autograder prepare|grade ROOT")
	}
	if err := steps[os.Args[1]](gradescope.Autograder(os.Args[2]), context.Background()); err != nil {
		log.Fatal(err)
	}
}
