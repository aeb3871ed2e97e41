"""Takes what a sender offers into the archive. Each session is one transaction, so it can be stopped at any time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from chronicle.config import load_settings
from chronicle.errors import InvalidError
from chronicle.ingest.machines.clones import join_clones
from chronicle.ingest.projects import recover_folders
from chronicle.ingest.run import Run, Summary
from chronicle.ingest.selection import Selection
from chronicle.ingest.survey.catalog import Catalog
from chronicle.ingest.survey.other_home import OtherHome
from chronicle.ingest.survey.sessions import FoundSession
from chronicle.ingest.transfer import messages
from chronicle.ingest.transfer.copies import Copy, Placement, place
from chronicle.ingest.transfer.files import Files
from chronicle.ingest.transfer.messages import Ask, RefusedError, only
from chronicle.ingest.transfer.rows import store_adopted, store_leading, store_missing
from chronicle.model.events import timestamp
from chronicle.model.machines import machine_name
from chronicle.model.naming import given_name
from chronicle.model.rows import Report
from chronicle.sources.kit.snapshot import scratch_folder
from chronicle.sources.registry import all_sources
from chronicle.store import checkpoints, machine_copies, machines, offers, removal
from chronicle.store.archive import Archive
from chronicle.store.identities import Identity, find_session
from chronicle.store.kept.writer import KeptWriter, kept_writer
from chronicle.store.machine_copies import StoredLog, Verdict
from chronicle.store.offers import Entry, Offer
from chronicle.store.presence import save_presence

ATTEMPTS = 3


def receive(archive: Archive, machine: str, ask: Ask, run: Run) -> Summary:
    """The sender's own sessions become those of `machine`. Any that it has from elsewhere keep their machine."""
    summary, by_machine = Summary(), defaultdict[str, list[Entry]](list)
    for entry in only(messages.Entries, ask(messages.GetEntries())).entries:
        by_machine[entry.machine].append(entry)
    for there, entries in by_machine.items():
        Receiver(archive, machine_name(there or machine), ask, summary).take(entries, run)
    return summary


class Receiver:
    """Takes the sessions of one machine."""

    def __init__(self, archive: Archive, machine: str, ask: Ask, summary: Summary) -> None:
        self._archive, self._machine, self._ask, self._summary = archive, machine, ask, summary
        self._verdicts: dict[Identity, Verdict] = {}
        """These say what became of each session when it was last taken."""

    def take(self, entries: list[Entry], run: Run) -> None:
        if not (changed := self._changed(entries)):
            return
        wanted = list(self._wanted(changed, {entry.pk: entry for entry in entries}))
        run.progress.total += len(wanted)
        try:
            with self._archive.bulk_writes(), kept_writer(self._archive) as writer:
                for found, offer in wanted:
                    if run.stop.is_set():
                        break
                    self._try_session(writer, found, offer)
                    run.progress.done += 1
        finally:
            recover_folders(self._archive)
            join_clones(self._archive)

    def _changed(self, entries: list[Entry]) -> list[Entry]:
        archive, sources = self._archive, {entry.identity.source for entry in entries}
        for source in sources:
            self._verdicts |= machine_copies.verdicts(archive, self._machine, source)
        stored, removed = checkpoints.import_states(archive, sources), removal.removed_sessions(archive)
        changed = []
        for entry in entries:
            verdict = self._verdicts.get(entry.identity)
            stored_as = self._stored_as(entry.identity)
            if verdict and verdict.stamp == entry.stamp and stored_as in stored:
                self._summary.unchanged += 1
            elif stored_as not in removed:
                changed.append(entry)
        return changed

    def _stored_as(self, identity: Identity) -> Identity:
        verdict = self._verdicts.get(identity)
        return identity._replace(native_id=verdict.stored_as) if verdict else identity

    def _wanted(self, changed: list[Entry], entries: Mapping[int, Entry]) -> Iterator[tuple[FoundSession, Offer]]:
        """Leaves out what a sync would. That may depend on a session's parents, so those are asked for too."""
        pks: set[int] = set()
        for each in changed:
            entry: Entry | None = each
            while entry and entry.pk not in pks:
                pks.add(entry.pk)
                entry = entries.get(entry.parent or 0)
        answer = only(messages.Offers, self._ask(messages.GetOffers(sorted(pks))))
        machines.learn_folder_facts(self._archive, self._machine, answer.folders.get(changed[0].machine, {}))
        # The catalog is filled from the offers. It surveys nothing, so its folder is never looked at.
        catalog = Catalog(self._archive, all_sources().values(), home=OtherHome(self._machine, Path()))
        offered = {}
        for offer in (offer for offer in answer.offers if offer.pk in pks):
            entry = entries[offer.pk]
            if entry.identity.source not in catalog.sources:
                self._fail(entry.identity, "this Chronicle does not know its tool, but a newer one or a plug-in may")
            elif not offer.parts or timestamp(offer.written_at) != offer.written_at:
                self._fail(entry.identity, "it has no log, or no valid time")
            else:
                found = FoundSession(entry.identity, offer.parts, entry.stamp, offer.written_at, 0, self._machine)
                catalog.sessions[entry.identity], offered[entry.pk] = found, (found, offer)
        selection = Selection(catalog)
        for found, offer in (offered[entry.pk] for entry in changed if entry.pk in offered):
            if selection.is_excluded(found):
                self._summary.excluded += 1
            # A copy that is a fork here goes on, even if the session that has its id was removed.
            elif self._stored_as(found.identity) in selection.states or selection.is_synced(found):
                yield found, offer

    def _try_session(self, writer: KeptWriter, found: FoundSession, offer: Offer) -> None:
        try:
            if not any(self._take_session(writer, found, offer) for _ in range(ATTEMPTS)):
                raise RefusedError("another process kept changing it here")
        except (RefusedError, InvalidError, msgspec.DecodeError, OverflowError) as error:
            self._fail(found.identity, str(error))

    def _take_session(self, writer: KeptWriter, found: FoundSession, offer: Offer) -> bool:
        """Returns False, with nothing stored, if another process changed the session while it was being fetched."""
        archive, logs = self._archive, self._stored_logs(found)
        copy = Copy(archive, self._ask, offer.pk, logs.values())
        id, leads = self._place(found, offer, copy, logs)
        stored = found._replace(identity=found.identity._replace(native_id=id))
        if removal.is_removed(archive, stored.identity):
            return True
        files = Files(archive, find_session(archive, stored.identity), copy.manifest, leads=leads)
        with scratch_folder() as scratch:
            if self._keeps(stored):
                files.fetch(self._ask, scratch)
            with archive.writing():
                if self._stored_logs(found) != logs or removal.is_removed(archive, stored.identity):
                    return False
                self._store(writer, stored, offer, copy, files, None if leads else logs[id])
                # A file that failed is asked for again the next time, since this stamp matches none.
                verdict = Verdict(0 if files.failures else found.stamp, id, behind=not leads)
                machine_copies.save(archive, self._machine, {found.identity: verdict})
                writer.flush()
        self._summary.failed += bool(files.failures)
        self._summary.report(
            Report(found.identity.source, "unreadable", path, None, f"its kept copy was not taken: {cause}")
            for path, cause in files.failures.items()
        )
        return True

    def _place(self, found: FoundSession, offer: Offer, copy: Copy, logs: Mapping[str, StoredLog]) -> Placement:
        """A later state of the copy that was taken last time is never a fork, even if its tool took drafts back."""
        verdict = self._verdicts.get(found.identity)
        if verdict and not verdict.behind and (log := logs.get(verdict.stored_as)):
            is_same_log = (log.machine, log.file_path) == (found.machine, found.listing.log.path)
            if is_same_log and found.written_at > (log.written_at or "") and found.listing.richness >= log.richness:
                return Placement(verdict.stored_as, leads=True)
        return place(self._archive, found, offer.version, copy, logs)

    def _store(
        self, writer: KeptWriter, found: FoundSession, offer: Offer, copy: Copy, files: Files, ahead: StoredLog | None
    ) -> None:
        """`ahead` is the stored session, if the copy does not take its place."""
        archive, summary = self._archive, self._summary
        pk = ahead.pk if ahead else store_leading(archive, found, offer.version, copy, summary)
        store_adopted(archive, pk, copy)
        gained = self._keeps(found) and files.store(writer, pk, found)
        if not ahead:
            is_kept_whole = self._keeps(found) and offer.is_kept_whole and not files.failures
            checkpoints.save_kept(archive, pk, found.stamp if is_kept_whole else None)
        else:
            added = store_missing(archive, pk, found, copy) if ahead.richness == found.listing.richness else 0
            summary.events += added
            if added or gained:
                checkpoints.raise_revision(archive, pk)
                summary.count(new=False, subagent=bool(found.listing.parent_id))
            else:
                summary.unchanged += 1
        if not ahead or (ahead.machine, ahead.written_at) == (found.machine, found.written_at):
            save_presence(archive, [(pk, found.written_at, offer.gone)])
        for inline, name in copy.manifest.names:
            identity = found.identity if inline is None else found.identity.inline_subagent(inline)
            offers.name_session_if_unnamed(archive, identity, given_name(name))
        offers.name_project_if_unnamed(archive, pk, given_name(offer.project_name))

    def _stored_logs(self, found: FoundSession) -> dict[str, StoredLog]:
        stored = machine_copies.stored_logs(self._archive, found.identity.source, [found.listing.id])
        return stored.get(found.logged_identity, {})

    def _keeps(self, found: FoundSession) -> bool:
        return load_settings().archive.keep_logs and not removal.holds_removed(self._archive, found.identity)

    def _fail(self, identity: Identity, cause: str) -> None:
        self._summary.failed += 1
        self._summary.report([Report(identity.source, "unreadable", f"session {identity.native_id}", None, cause)])
