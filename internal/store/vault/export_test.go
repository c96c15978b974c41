package vault

// Sweep is one sweep, for handles older than an age of the test's choosing.
var Sweep = (*Vault).sweep

// OrphanAge is the age that Run uses.
const OrphanAge = orphanAge
