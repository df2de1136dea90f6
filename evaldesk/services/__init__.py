"""Use cases. Each takes the workspace first, and each rule of ownership or conflict lives here once."""
