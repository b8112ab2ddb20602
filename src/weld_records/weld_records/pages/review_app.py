"""The review pages. They answer only at loopback's names, and take forms only from themselves."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, redirect, request, send_from_directory, url_for
from werkzeug.serving import BaseWSGIServer, make_server

from weld_core.errors import InputError
from weld_records.exports.tables import FORMATS
from weld_records.joints.joint import Joint
from weld_records.joints.signature import Signature
from weld_records.pages.overview import name_of, passes
from weld_records.pages.report import JOINT_PAGE, joint_page, render
from weld_records.pages.review_forms import decisions_of
from weld_records.pages.review_page import listed_groups, review_page
from weld_records.pages.story import changes_since
from weld_records.register import ChangedError, Register

#: The queue shows so many rows until more are asked for. It prints them all.
_QUEUE_ROWS = 200
#: The overview is written once the inspector has paused for this long.
_PAUSE_S = 2.0


@contextmanager
def review_server(out: Path, port: int) -> Iterator[BaseWSGIServer]:
    """A server on loopback, for `serve_forever`. Port 0 takes any that is free."""
    changed, closing = threading.Event(), threading.Event()

    def publish() -> None:
        with Register(out, create=False) as register:
            register.publish()

    def keep_publishing() -> None:
        while changed.wait() and not closing.is_set():
            changed.clear()
            if not (closing.wait(_PAUSE_S) or changed.is_set()):
                try:
                    publish()
                except (InputError, OSError) as error:
                    logging.error("weld: the overview was not written: %s", error)

    publish()
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with make_server("127.0.0.1", port, review_app(out.resolve(), changed.set), threaded=True) as server:
        (publisher := threading.Thread(target=keep_publishing)).start()
        try:
            yield server
        finally:
            closing.set()
            changed.set()
            publisher.join()
            publish()


def review_app(out: Path, on_change: Callable[[], None]) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=100_000)

    @app.before_request
    def refuse_other_pages() -> None:
        if request.method == "POST" and request.origin != request.host_url.rstrip("/"):
            abort(403, "Only the review pages themselves may post here.")

    @app.after_request
    def forbid_framing_and_caching(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        if response.mimetype != "image/jpeg":
            response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def explain(error: Exception) -> Response:
        return Response(str(error), 400, mimetype="text/plain")

    @app.errorhandler(ChangedError)
    def tell_changes(_: ChangedError) -> tuple[dict[str, list[str]], int]:
        with Register(out) as register:
            joint = register.joint(int((request.view_args or {})["key"]))
        changes = changes_since(joint, request.form["basis"])
        if signature := joint.signature:
            changes.append(f"{signature['name']} signed it as {signature['verdict'].upper()}")
        return {"changes": changes}, 409

    @app.get("/")
    def queue() -> bytes:
        wanted = request.args.get("find", "")
        show = request.args.get("show", "all" if wanted else "waiting")
        with Register(out) as register:
            rows = register.summaries(waiting=show == "waiting")
        joints = [
            row | {"name": name_of(row)}
            for row in rows
            if row["verdict"] and (row["to_sign"] or show != "unsigned") and (not wanted or passes(row, wanted))
        ]
        return render("queue.html", joints=joints, rows=_QUEUE_ROWS, show=show, find=wanted)

    @app.get("/next/<int:after>")
    def next_joint(after: int) -> Any:
        with Register(out) as register:
            key = register.waiting_after(after)
        return redirect(url_for("show_joint", key=key) if key else url_for("queue"))

    @app.get("/joint/<int:key>")
    def show_joint(key: int) -> bytes:
        with Register(out) as register:
            joint = register.joint(key)
            if not joint.inspections:
                raise InputError(f"{joint.name} has not been inspected")
            return review_page(register, joint, request.args)

    @app.post("/joint/<int:key>/decide")
    def decide(key: int) -> dict[str, str]:
        with Register(out) as register:
            decisions = decisions_of(request.form, _as_seen(register.joint(key)))
            joint = register.decide_together(decisions, request.form["basis"])
        on_change()
        first = decisions[0]
        if first.action == "describe":
            return {"next": url_for("show_joint", key=key, of=first.inspection, item=request.form.get("item"))}
        added = f"added-{len(joint.inspection(first.inspection).standing.inspection.decisions)}"
        decided = [
            item for item in joint.items if (item.inspection.id, item.key) == (first.inspection, first.target or added)
        ]
        # Stay on what is not settled yet, or else go on to the next that waits.
        others = [item for group in listed_groups(joint) for item in group.members]
        item = next((each for each in decided + others if each.waits), next(iter(decided), None))
        return {"next": url_for("show_joint", key=key, of=item and item.inspection.id, item=item and item.key)}

    @app.post("/joint/<int:key>/join")
    def join(key: int) -> dict[str, str]:
        form = request.form
        with Register(out) as register:
            _as_seen(register.joint(key))
            joint = register.join(key, form.get("target", 0, int), form["name"], form["basis"])
        on_change()
        return {"next": url_for("show_joint", key=joint.id)}

    @app.post("/joint/<int:key>/sign")
    def sign(key: int) -> dict[str, str]:
        signature = Signature(**{each.name: request.form.get(each.name, "").strip() for each in fields(Signature)})
        with Register(out) as register:
            register.sign(key, signature, request.form["basis"])
        on_change()
        return {"next": url_for("show_joint", key=key)}

    @app.get("/joint/<int:key>/record")
    def record(key: int) -> Any:
        with Register(out) as register:
            joint = register.joint(key)
        if joint.signature:
            return redirect(url_for("file", name=f"{joint.signature['folder']}/index.html"))
        return joint_page(joint, reports="/files/{}/report.html") if joint.inspections else abort(404)

    @app.get("/joints.<any(csv, xlsx, geojson):suffix>")
    def export(suffix: str) -> Response:
        with Register(out) as register:
            return Response(FORMATS[f".{suffix}"](register.summaries()), mimetype="application/octet-stream")

    @app.get("/files/<path:name>")
    def file(name: str) -> Response:
        if name in ("index.html", "joints.geojson"):
            with Register(out) as register:
                register.publish()
        elif name.endswith(("/report.html", f"/{JOINT_PAGE}")):
            with Register(out) as register:
                register.redraw_reports(name.partition("/")[0])
        return send_from_directory(out, name, conditional=name.endswith(".jpg"))

    return app


def _as_seen(joint: Joint) -> Joint:
    """A change to a signed joint needs the person's word that it may lose that very signature."""
    is_agreed = not joint.signature or request.form.get("unsign") == str(joint.signature["id"])
    if not is_agreed or joint.basis != request.form["basis"]:
        raise ChangedError
    return joint
