// Package slurm writes the script that grades a class on a Slurm cluster.
//
// Each task of a job array grades a shard of the class into the shared store of
// outcomes. A last job grades the whole class, finds it all there, and writes the
// results. So it also makes up for a task that failed.
package slurm

import (
	"fmt"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// MaxShards is within Slurm's default limit on an array.
const MaxShards = 1000

// A Shard is the Index-th of Count parts of a class, from 1.
type Shard struct{ Index, Count int }

// ParseShard reads one written as "2/8".
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	var s Shard
	s.Index, _ = strconv.Atoi(index) // 0 is refused below
	s.Count, _ = strconv.Atoi(count)
	if s.Index < 1 || s.Index > s.Count {
		return s, fmt.Errorf("a shard is written as 2/8, from 1/8 to 8/8, not as %q", text)
	}
	return s, nil
}

// Of returns the shard's share of items.
func (s Shard) Of[T any](items []T) (share []T) {
	for i := s.Index - 1; i < len(items); i += s.Count {
		share = append(share, items[i])
	}
	return share
}

const script = `#!/usr/bin/env bash
# Grades the class in %[1]d shards and merges the results. Arguments go to sbatch:
#     submit.sh --partition=short --account=course
set -euo pipefail
cd %[2]s
grade=%[3]s
logs=%[4]s
common=(--cpus-per-task=2 --mem=6G --time=4:00:00 "$@")

shards=$(sbatch --parsable --job-name=raftlab-grade --array=1-%[1]d --output="$logs/shard-%%a.log" "${common[@]}" \
  --wrap="$grade --shard \$SLURM_ARRAY_TASK_ID/%[1]d")
echo "Job ${shards%%%%;*} grades the shards, and the next one writes the results. Their logs are in $logs."
sbatch --job-name=raftlab-merge --dependency="afterany:${shards%%%%;*}" --output="$logs/merge.log" "${common[@]}" --wrap="$grade"
`

// Script returns one that submits the jobs. command grades the class from the
// folder dir, and every node must see both alike.
func Script(shards int, dir string, command []string, logs string) string {
	logs = strings.ReplaceAll(logs, "%", "%%") // sbatch expands patterns in it
	return fmt.Sprintf(script, shards, shellescape.Quote(dir), shellescape.Quote(shellescape.QuoteCommand(command)), shellescape.Quote(logs))
}
