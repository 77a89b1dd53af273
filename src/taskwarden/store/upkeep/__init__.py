"""Work on the whole store, done so that reporting agents do not wait for it."""
