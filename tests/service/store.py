"""The job store without processes."""

from scenemime_jobs.database import Database
from scenemime_jobs.files import FileStore
from scenemime_jobs.jobs import Jobs
from scenemime_jobs.rooms import Rooms
from scenemime_jobs.schedule import Schedule
from scenemime_jobs.settings import Settings
from scenemime_jobs.spec import JobSpec
from scenemime_jobs.tables import Upload
from scenemime_jobs.uploads import Uploads


class Store:
    def __init__(self, folder, **limits):
        chosen = Settings(data=folder, database_url=None, files_url=None, **limits)
        self.database, self.files = Database(chosen), FileStore(chosen, folder)
        self.database.migrate()
        self.jobs, self.uploads = (kind(chosen, self.database, self.files) for kind in (Jobs, Uploads))
        self.schedule, self.rooms = Schedule(self.database), Rooms(self.database, self.uploads, self.jobs)
        self.recording = self.uploads.create(Upload(kind="recording", name="r", state="ready")).id

    def submit(self, *takes):
        phones = dict.fromkeys("ab", self.recording)
        spec = JobSpec(scan=self.recording, takes=dict.fromkeys(takes, phones), until="policy" if takes else "scene")
        return self.jobs.submit(spec).id
