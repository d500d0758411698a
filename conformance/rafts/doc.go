// Package rafts runs other people's Raft libraries under the lab's four classic
// parts, to show that the tests blame no design for being different. The folders
// beside this file are the adapters. From here:
//
//	go test -tags slow -v -seeds 40
package rafts
