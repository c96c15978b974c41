// Package acceptance holds only tests. They build the four programs and run
// them as real processes, with real signals, files and sockets, and check what
// was bought in the supplier's own database.
package acceptance
