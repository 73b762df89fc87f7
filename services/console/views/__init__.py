"""Works out what a page shows from the services' messages, with no I/O."""
