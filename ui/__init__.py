"""The panel and the HTTP API. They read snapshots, send commands and decide nothing."""
