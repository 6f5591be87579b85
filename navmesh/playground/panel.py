"""The controls and reports beside the scene."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from navmesh.playground import reports
from navmesh.playground.additions import SHAPES
from navmesh.playground.downloads import FORMATS, download
from navmesh.playground.jobs import Job, Jobs
from navmesh.playground.levels import Setting, Values, round_number
from navmesh.playground.picture import COLOURINGS, Picture, area_name
from navmesh.playground.sandbox import METHODS
from navmesh.playground.tools import HINTS, Tools

_WIDTH = 450  # pixels
_SETTLE = 0.25  # the seconds that a bake's slider must rest
_HIGHEST_COST = 20.0  # on the slider, unless an area already costs more
_MOST_AGENTS = 200  # from one click
_TOOL_ROWS = {"Tool": tuple(HINTS)[:4], "": tuple(HINTS)[4:]}  # by label
_CHECKBOX_HINTS = {
    "level": "The geometry that the mesh is built from",
    "edges": "The edges of the mesh's triangles",
    "links": "Jumps, drops and other ways that are not walked",
    "tiles": "The boxes of tiles, and the handles of surfaces",
    "roofs": "Ceilings, and roofs that carry no mesh",
}


class Panel:
    """Turns the controls' events into jobs, and shows reports. Call its methods from the thread that runs the jobs."""

    def __init__(self, gui: Any, picture: Picture, tools: Tools, jobs: Jobs) -> None:
        self._gui, self._picture, self._sandbox = gui, picture, picture.sandbox
        self._tools, self._jobs = tools, jobs
        self._texts: dict[str, Any] = {}
        self._slider_values: Values = {}  # of the bake's sliders; the sandbox gets them once they rest
        self._areas: dict[str, int] = {}  # by their words in the list
        self._shown_cost: tuple[int, float] | None = None  # the area and the cost that the slider has

        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_WIDTH)
        gui.set_panel_label(self._sandbox.level.name)
        self._add_texts("warnings")
        if len(types := self._sandbox.level.agent_types) > 1:
            choice = gui.add_dropdown("Agent type", types)
            self._watch(choice, lambda name: self._sandbox.rebuild({"agent_type": name}), "Working")
        self._tool_rows = [
            self._watch(gui.add_button_group(label, names), tools.choose)
            for label, names in _TOOL_ROWS.items()
        ]
        clear = gui.add_button("Clear", color="gray")
        self._watch(clear, lambda _: tools.clear())
        self._add_texts("highlight", "status", "alerts", "notice")
        self._options = self._add_tool_options()
        self._add_texts("routes", "terms", "agents", "destination", "summary")
        tabs = gui.add_tab_group()
        with tabs.add_tab("Show"):
            self._add_look()
        with tabs.add_tab("Bake"):
            self._add_bake_settings()
        with tabs.add_tab("Save"):
            self._add_saving()

    def show_work(self, work: str | None) -> None:
        self._write("status", reports.status(self._tools.tool, self._tools.hint, work))

    def show_alerts(self, errors: Iterable[Exception]) -> None:
        self._write("alerts", reports.alerts(self._sandbox, errors))

    def show_agents(self) -> None:
        self._write("agents", reports.agents(self._sandbox))

    def show_state(self) -> None:
        """Brings the other reports up to date, and shows the chosen tool and its options."""
        for tool, controls in self._options.items():
            for control in controls:
                control.visible = tool == self._tools.tool
        self._write("highlight", self._highlight())
        self._write("notice", reports.note("notice", self._sandbox.notice))
        self._write("warnings", reports.warnings(self._sandbox))
        self._write("summary", reports.summary(self._picture))
        self._write("routes", reports.routes(self._sandbox))
        self._write("destination", reports.destination(self._sandbox))
        explains_path = self._tools.tool == "Path" and self._sandbox.routes()
        self._write("terms", reports.path_terms() if explains_path else "")
        if self._sandbox.build is not None:
            self._show_areas()

    def _highlight(self) -> str:
        """Returns a style sheet that fills the chosen tool's button, as viser's button groups show no choice."""
        row = next(row for row in self._tool_rows if self._tools.tool in row.options)
        place = row.options.index(self._tools.tool) + 1
        button = f'div:has(> * > * > label[for="{row._impl.uuid}"]) button:nth-child({place})'
        return f"<style>{button} {{ background: var(--mantine-primary-color-filled); color: white }}</style>"

    def _show_areas(self) -> None:
        """Lists the areas that can be painted, and sets the cost slider to that of the chosen one."""
        additions, chosen = self._sandbox.additions, self._tools.area
        self._areas = {}
        for area in additions.paintable_areas:
            name = area_name(self._sandbox, area)
            self._areas[f"{name} (area {area})" if area in self._sandbox.mesh.area_names else name] = area
        if self._area_list.options != tuple(self._areas):
            self._area_list.options = tuple(self._areas)
            self._area_list.value = next(words for words, area in self._areas.items() if area == chosen)
        cost = additions.cost_of(chosen)
        if self._shown_cost != (chosen, cost):  # Otherwise this would fight the hand on the slider.
            self._shown_cost = chosen, cost
            self._cost_slider.max, self._cost_slider.value = max(_HIGHEST_COST, cost), cost

    def _choose_area(self, words: str) -> None:
        self._tools.options.area = self._areas.get(words)

    def _set_cost(self, cost: float) -> None:
        self._shown_cost = self._tools.area, cost
        self._sandbox.additions.set_cost(self._tools.area, cost)

    def _add_texts(self, *names: str) -> None:
        self._texts |= {name: self._gui.add_html("") for name in names}

    def _write(self, name: str, html: str) -> None:
        if self._texts[name].content != html:
            self._texts[name].content = html

    def _watch(self, control: Any, act: Callable[[Any], object], work: str | None = None) -> Any:
        """Queues `act(value)` whenever somebody uses the control, and returns the control."""

        async def queue(event: Any) -> None:  # a coroutine, so that events keep their order
            if event.client is not None:  # It is None when we set the value ourselves.
                self._jobs.put(Job(partial(act, control.value), work, topic=str(id(control))))

        (control.on_click if hasattr(control, "on_click") else control.on_update)(queue)
        return control

    def _add_control(self, setting: Setting) -> Any:
        label = setting.name.replace("_", " ").capitalize()
        if isinstance(setting.value, bool):
            return self._gui.add_checkbox(label, setting.value, hint=setting.hint)
        low, high, value = map(float, (setting.low, setting.high, setting.value))
        return self._gui.add_slider(label, low, high, setting.step, value, hint=setting.hint)

    def _add_tool_options(self) -> dict[str, list[Any]]:
        """Adds the controls that show only while their tool is chosen, and returns them by tool."""
        gui, options, look = self._gui, self._tools.options, self._picture.look
        span, crowd = self._sandbox.level.span, self._sandbox.page_crowd

        def option(control: Any, name: str) -> Any:
            return self._watch(control, partial(setattr, options, name))

        def slider(label: str, value: float, low: float, high: float) -> Any:
            return self._add_control(Setting(label, value, round_number(low), round_number(high)))

        corridor = gui.add_dropdown("Corridor of", (*METHODS, "none"), initial_value=look.corridor)
        self._area_list = self._watch(gui.add_dropdown("Area", ("none",)), self._choose_area)
        self._cost_slider = self._watch(slider("cost", 1, 1, _HIGHEST_COST), self._set_cost)
        patch_size = slider("patch", options.patch_size, span / 100, span / 2)
        speed = slider("speed", crowd.speed, crowd.speed / 7, max(3 * crowd.speed, span / 5))
        return {
            "Path": [self._watch(corridor, partial(setattr, look, "corridor"))],
            "Obstacle": [
                option(gui.add_dropdown("Shape", SHAPES), "shape"),
                option(slider("size", options.obstacle_size, span / 200, span / 4), "obstacle_size"),
            ],
            "Paint": [self._area_list, self._cost_slider, option(patch_size, "patch_size")],
            "Link": [option(gui.add_checkbox("Both ways", options.bidirectional), "bidirectional")],
            "Spawn": [
                option(gui.add_slider("Agents", 1, _MOST_AGENTS, 1, options.agent_count), "agent_count")
            ],
            "Send": [self._watch(speed, crowd.set_speed)],
        }

    def _add_look(self) -> None:
        gui, look, stages = self._gui, self._picture.look, self._picture.stage_names
        if len(stages) > 1:
            stage = gui.add_dropdown("Stage", stages, initial_value=look.stage)
            self._watch(stage, partial(setattr, look, "stage"), "Drawing the stage")
        colouring = gui.add_dropdown("Colour by", COLOURINGS)
        self._watch(colouring, partial(setattr, look, "colouring"), "Colouring")
        self._add_cut()
        for name, hint in _CHECKBOX_HINTS.items():
            if name != "roofs" or self._sandbox.level.up:
                checkbox = self._add_control(Setting(name, getattr(look, name), hint=hint))
                self._watch(checkbox, partial(setattr, look, name))

    def _add_cut(self) -> None:
        """Adds the slider that hides upper floors, unless the level is flat. At its top, it hides nothing."""
        level, look = self._sandbox.level, self._picture.look
        low, high = (level.bounds @ self._sandbox.space.upward).tolist()
        if high - low <= level.span / 1000:
            return
        step = Setting("", 0, low, high).step
        low, high = round(math.floor(low / step) * step, 9), round(math.ceil(high / step) * step, 9)
        cut = self._add_control(Setting("cut_above", high, low, high, "Hide upper floors"))
        self._watch(
            cut, lambda height: setattr(look, "cut", height if height < high - step / 2 else math.inf)
        )

    def _add_bake_settings(self) -> None:
        if not self._sandbox.level.settings:
            self._gui.add_html(
                reports.note("built", "This mesh is already built. Open its level to bake it anew.")
            )

        def show_progress(done: int, total: int) -> None:
            self.show_work(f"Baking: {done} of {total} tiles")

        for setting in self._sandbox.level.settings:

            async def queue(event: Any, name: str = setting.name) -> None:
                self._slider_values = self._slider_values | {name: event.target.value}
                rebuild = partial(self._sandbox.rebuild, self._slider_values, show_progress)
                self._jobs.put(Job(rebuild, "Baking", topic="bake", delay=_SETTLE))

            self._add_control(setting).on_update(queue)

    def _add_saving(self) -> None:
        formats = self._gui.add_dropdown("Format", tuple(FORMATS))
        self._watch(formats, lambda suffix: self._write("saving", reports.saving(suffix)))

        def send(client: Any, suffix: str) -> None:
            saved = download(self._sandbox.mesh, self._sandbox.level.name, suffix)
            client.send_file_download(saved.name, saved.content, save_immediately=True)
            self._write("saving", reports.saving(suffix, saved))

        async def queue(event: Any) -> None:
            self._jobs.put(Job(partial(send, event.client, formats.value), "Saving"))

        self._gui.add_button("Download the mesh").on_click(queue)
        self._add_texts("saving")
        self._write("saving", reports.saving(formats.value))
