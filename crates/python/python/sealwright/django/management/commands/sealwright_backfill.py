"""`manage.py sealwright_backfill`."""

from typing import Any

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured, ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import IntegrityError, connections, router

from sealwright import Error, Progress
from sealwright.django import _rows, backfill
from sealwright.django._field import encrypted_fields
from sealwright.django._types import spell


class Command(BaseCommand):
    help = "Moves encrypted fields to the primary key, encrypts old data and repairs indexes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "labels", nargs="*", metavar="app.Model", help="by default, all with encrypted fields"
        )
        parser.add_argument(
            "--to", metavar="KEY", help="the id of the primary key; needed if there are other keys"
        )
        parser.add_argument("--batch-size", type=int, default=500, help="rows in a transaction")
        parser.add_argument("--after", metavar="ID", help="go on after this row of the one model")
        parser.add_argument("--database", choices=tuple(connections), help="by default, as routed")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["after"] is not None and len(options["labels"]) != 1:
            raise CommandError("--after needs exactly one model")
        try:
            models = [apps.get_model(label) for label in options["labels"]]
        except (LookupError, ValueError) as error:
            raise CommandError(error) from error
        database = options["database"]
        models = models or [
            model
            for model in apps.get_models()
            if encrypted_fields(model._meta.local_fields)
            and (database is None or router.allow_migrate_model(database, model))
        ]
        try:
            failed = sum(self._run(model, options) for model in models)
        except (Error, ImproperlyConfigured, OSError, ValidationError) as error:
            raise CommandError(error) from error
        if failed:
            raise CommandError(f"rows left as they were: {failed}; keep the old keys and readers")

    def _run(self, model: Any, options: dict[str, Any]) -> int:
        label, reported = model._meta.label, 0

        def report(progress: Progress) -> None:
            nonlocal reported
            for row, error in progress.failed[reported:]:
                self.stderr.write(f"{label} {row}: {_cause(error)}")
            reported = len(progress.failed)
            if options["verbosity"]:
                last = (
                    spell("bytes", progress.last)
                    if isinstance(progress.last, bytes)
                    else progress.last
                )
                self.stdout.write(
                    f"{label}: {progress.seen} seen, {progress.moved} moved, to {last}"
                )
                self.stdout.flush()

        backfill(
            model,
            to=options["to"],
            batch_size=options["batch_size"],
            after=_rows.key_of(model).to_python(options["after"]),
            on_progress=report,
            using=options["database"],
        )
        return reported


def _cause(error: Exception) -> str:
    # The error of a program's own `parse`, or the database's details, might quote a value.
    is_safe = isinstance(error, Error | IntegrityError)
    cause = str(error).partition("\n")[0] if is_safe else type(error).__name__
    return ", ".join([cause, *getattr(error, "__notes__", ())])
