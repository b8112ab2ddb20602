"""The hand-over: a job's data book as PDFs, with a manifest and signatures that can be verified."""
