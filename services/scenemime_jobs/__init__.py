"""What the services share: settings, the job store, the file store and the queue; and `up` and `submit`."""
