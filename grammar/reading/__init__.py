"""Files and data frames to named sequences. A library is imported only when a file needs it."""
