package cli

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// peekMilliseconds bounds the wait on a pipe that was inherited, and that nobody writes to.
const peekMilliseconds = 2000

// peekPipe returns the first bytes in a pipe, and leaves them there.
func peekPipe(pipe *os.File) []byte {
	copied, copying, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer copied.Close()
	for again := true; again; again = errors.Is(err, unix.EINTR) {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(pipe.Fd()), Events: unix.POLLIN}}, peekMilliseconds)
	}
	_, _ = unix.Tee(int(pipe.Fd()), int(copying.Fd()), peekBytes, unix.SPLICE_F_NONBLOCK) // a failure copies nothing
	_ = copying.Close()
	start := make([]byte, peekBytes)
	n, _ := copied.Read(start)
	return start[:n]
}
