"""Files that ship with Evaldesk; installed as `evaldesk.resources`."""
