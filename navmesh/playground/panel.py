"""The controls beside the scene."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from navmesh.formats.saving import MESH_SUFFIXES
from navmesh.playground import reports
from navmesh.playground.jobs import Job, Jobs
from navmesh.playground.levels import Setting, Values, round_number
from navmesh.playground.picture import COLOURINGS, Picture
from navmesh.playground.sandbox import METHODS, SHAPES
from navmesh.playground.tools import HINTS, PAINTED_AREAS, Tools

_WIDTH = 450  # pixels
_SETTLE = 0.25  # seconds that a bake's slider must rest
_DEAREST = 20.0
_MOST_AT_ONCE = 200  # agents from one click


class Panel:
    """Turns the controls' events into jobs, and shows reports. Its methods belong to the jobs' thread."""

    def __init__(self, gui: Any, picture: Picture, tools: Tools, jobs: Jobs) -> None:
        self._gui, self._picture, self._sandbox = gui, picture, picture.sandbox
        self._tools, self._jobs = tools, jobs
        self._options: dict[str, list[Any]] = {}
        self._wanted: Values = {}

        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_WIDTH)
        gui.set_panel_label(self._sandbox.level.name)
        if len(types := self._sandbox.level.agent_types) > 1:
            choice = gui.add_dropdown("Agent type", types)
            self._watch(choice, lambda name: self._sandbox.rebuild({"agent_type": name}), "Working")
        for label, names in (("Tool", tuple(HINTS)[:4]), ("", tuple(HINTS)[4:])):
            self._watch(gui.add_button_group(label, names), tools.choose)
        self._texts = {name: gui.add_html("") for name in ("status", "error")}
        self._add_tool_options()
        self._texts |= {name: gui.add_html("") for name in ("routes", "agents", "summary")}
        tabs = gui.add_tab_group()
        with tabs.add_tab("Show"):
            self._add_look()
        with tabs.add_tab("Bake"):
            self._add_settings()
            self._texts["advice"] = gui.add_html("")
        with tabs.add_tab("Save"):
            self._add_saving()
        self._watch(
            gui.add_button("Clear", hint="Remove the path and all that was added"), lambda _: tools.clear()
        )

    def show_work(self, work: str | None) -> None:
        self._write("status", reports.status(self._tools.tool, self._tools.hint, work))

    def show_progress(self, done: int, total: int) -> None:
        self.show_work(f"Baking: {done} of {total} tiles")

    def show_error(self, error: Exception | None) -> None:
        self._write("error", reports.failure(error))

    def show_agents(self) -> None:
        self._write("agents", reports.agents(self._sandbox))

    def show_state(self) -> None:
        """Bring the reports up to date, and show the chosen tool's options."""
        for tool, controls in self._options.items():
            for control in controls:
                control.visible = tool == self._tools.tool
        self._write("summary", reports.summary(self._picture))
        self._write("routes", reports.routes(self._sandbox))
        self._write("advice", reports.advice(self._sandbox.level.advice(self._sandbox.values)))

    def _write(self, name: str, html: str) -> None:
        if self._texts[name].content != html:
            self._texts[name].content = html

    def _watch(self, control: Any, act: Callable[[Any], object], work: str | None = None) -> Any:
        """Queue `act(value)` whenever the control is used."""

        async def queue(_: Any) -> None:  # a coroutine, so that events keep their order
            self._jobs.put(Job(partial(act, control.value), work, topic=str(id(control))))

        (control.on_click if hasattr(control, "on_click") else control.on_update)(queue)
        return control

    def _slider(self, setting: Setting) -> Any:
        label = setting.name.replace("_", " ").capitalize()
        if isinstance(setting.value, bool):
            return self._gui.add_checkbox(label, setting.value, hint=setting.hint)
        low, high, value = map(float, (setting.low, setting.high, setting.value))
        return self._gui.add_slider(label, low, high, setting.step, value, hint=setting.hint)

    def _add_tool_options(self) -> None:
        gui, tools, span = self._gui, self._tools, self._sandbox.level.span
        corridor = gui.add_dropdown(
            "Corridor of", (*METHODS, "none"), initial_value=self._picture.look.corridor
        )
        size = self._slider(Setting("size", tools.size, round_number(span / 200), round_number(span / 4)))
        count = gui.add_slider("Agents", 1, _MOST_AT_ONCE, 1, tools.count)
        pace = self._sandbox.speed
        speed = self._slider(
            Setting("speed", pace, round_number(pace / 7), round_number(max(3 * pace, span / 5)))
        )
        areas = {f"Area {area}": area for area in PAINTED_AREAS}
        patch = self._slider(Setting("patch", tools.patch, round_number(span / 100), round_number(span / 2)))
        self._options = {
            "Paint": [
                self._watch(
                    gui.add_dropdown("Area", tuple(areas)), lambda name: setattr(tools, "area", areas[name])
                ),
                self._watch(patch, partial(setattr, tools, "patch")),
                self._watch(self._slider(Setting("cost", tools.cost, 1, _DEAREST)), tools.set_cost),
            ],
            "Path": [self._watch(corridor, partial(setattr, self._picture.look, "corridor"))],
            "Obstacle": [
                self._watch(gui.add_dropdown("Shape", SHAPES), partial(setattr, tools, "shape")),
                self._watch(size, partial(setattr, tools, "size")),
            ],
            "Link": [
                self._watch(gui.add_checkbox("Both ways", True), partial(setattr, tools, "bidirectional"))
            ],
            "Spawn": [self._watch(count, partial(setattr, tools, "count"))],
            "Send": [self._watch(speed, self._sandbox.set_speed)],
        }

    def _add_look(self) -> None:
        gui, look, stages = self._gui, self._picture.look, self._picture.stage_names
        if len(stages) > 1:
            stage = gui.add_dropdown("Stage", stages, initial_value=look.stage)
            self._watch(stage, partial(setattr, look, "stage"), "Drawing the stage")
        self._watch(
            gui.add_dropdown("Colour by", COLOURINGS), partial(setattr, look, "colouring"), "Colouring"
        )
        low, high = (self._sandbox.level.bounds @ self._sandbox.space.upward).tolist()
        if high - low > self._sandbox.level.span / 1000:
            step = Setting("", 0, low, high).step
            low, high = round(math.floor(low / step) * step, 9), round(math.ceil(high / step) * step, 9)
            cut = self._slider(Setting("cut_above", high, low, high, "Hide upper floors"))
            self._watch(
                cut, lambda height: setattr(look, "cut", height if height < high - step / 2 else math.inf)
            )
        for name in ("level", "edges", "links", "tiles", *["roofs"] * bool(self._sandbox.level.up)):
            self._watch(gui.add_checkbox(name.title(), getattr(look, name)), partial(setattr, look, name))

    def _add_settings(self) -> None:
        if not self._sandbox.level.settings:
            self._gui.add_html(
                reports.advice(["This mesh is already built. Open its level to bake it anew."])
            )
        for setting in self._sandbox.level.settings:

            async def queue(event: Any, name: str = setting.name) -> None:
                self._wanted = self._wanted | {name: event.target.value}
                rebuild = partial(self._sandbox.rebuild, self._wanted, self.show_progress)
                self._jobs.put(Job(rebuild, "Baking", topic="bake", delay=_SETTLE))

            self._slider(setting).on_update(queue)

    def _add_saving(self) -> None:
        suffix = self._gui.add_dropdown("Format", tuple(MESH_SUFFIXES))

        def send(client: Any, chosen: str) -> None:
            client.send_file_download(*self._sandbox.export(chosen), save_immediately=True)

        async def queue(event: Any) -> None:
            self._jobs.put(Job(partial(send, event.client, suffix.value), "Saving"))

        self._gui.add_button("Download the mesh").on_click(queue)
