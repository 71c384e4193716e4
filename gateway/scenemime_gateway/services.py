"""What the routes work with."""

from typing import Annotated

from fastapi import Depends, Request
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from scenemime_jobs.access import Access, service_token
from scenemime_jobs.broker import Broker
from scenemime_jobs.database import Database
from scenemime_jobs.files import FileStore
from scenemime_jobs.jobs import Jobs
from scenemime_jobs.rooms import Rooms
from scenemime_jobs.schedule import Schedule
from scenemime_jobs.settings import Settings
from scenemime_jobs.uploads import Uploads

from scenemime_gateway.arrivals import Arrivals


class Services:
    """The stores and the queue."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.broker, self.database = settings, Broker(settings), Database(settings)
        self.database.migrate()
        self.files = FileStore(settings, settings.data / "incoming")
        self.files.prepare()
        self.jobs = Jobs(settings, self.database, self.files)
        self.uploads = Uploads(settings, self.database, self.files)
        self.rooms, self.access = Rooms(self.database, self.uploads, self.jobs), Access(service_token(settings))
        self.schedule, self.arrivals = Schedule(self.database), Arrivals(self.uploads, self.files)
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = Histogram(
            "scenemime_request_seconds", "Until the reply begins.", ["operation", "status"], registry=self.registry
        )

    def call_workers(self) -> None:
        """See that a worker is called for each task that is ready."""
        self.broker.call(self.schedule.ready())

    def keep_up(self) -> None:
        """Make up for what has died: lost workers, lost messages, and deletions and uploads that were cut short."""
        self.schedule.recover(self.settings.lease_seconds)
        self.call_workers()
        self.database.keep_ballast()
        self.jobs.purge()
        self.uploads.expire()


async def _services(request: Request) -> Services:
    return request.app.state.services


Stores = Annotated[Services, Depends(_services)]
