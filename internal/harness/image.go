package harness

import (
	"time"

	"github.com/raftlab/raftlab/sim"
)

// drainTime outlasts the slowest message of a storm.
const drainTime = 5 * time.Second

// An Image is what a power cut at some instant would leave on the servers' disks.
// Taking one changes nothing in the run, so a scenario can take several as it
// goes, and try at its end whether the service would have come back from each.
type Image struct {
	At    time.Duration
	disks []*sim.Disk
}

// TakeImage returns the image of this instant. It does not block.
func (c *Cluster) TakeImage() Image {
	image := Image{At: sim.Now()}
	for _, m := range c.Servers {
		image.disks = append(image.disks, m.Disk.PowerCut())
	}
	return image
}

// Rewind crashes all servers, lets the network run dry, and gives the servers the
// disks of the image. Call it after Calm, with no client at work. Whatever checks
// the run must then forget what it has seen since the image was taken.
func (c *Cluster) Rewind(image Image) {
	for _, m := range c.Servers {
		if m.Process != nil {
			m.Process.crash()
		}
	}
	sim.Sleep(drainTime)
	c.Fault("the power fails, and all disks are put back as they were at %.3fs", image.At.Seconds())
	for i, m := range c.Servers {
		m.Disk = image.disks[i].PowerCut()
		m.Disk.SyncTime = 0
	}
}
