"""The gateway: uploads, jobs and their files over REST."""
