"""Joins a project's scripts to the objects that carry them."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from mla_watch.model.project.facts import Actions, Agent, Observations, Project, RewardLine, Script
from mla_watch.sources.project.assets.behaviors import PACKAGE_SCRIPTS
from mla_watch.sources.project.assets.objects import Assets
from mla_watch.sources.project.assets.project_settings import defined_tags, package_version
from mla_watch.sources.project.assets.scene import Placed, Roles, agreed_fields, placed_in
from mla_watch.sources.project.csharp.actions import read_actions, readers_of_stored_actions
from mla_watch.sources.project.csharp.code import Class, Code
from mla_watch.sources.project.csharp.frames import read_frame_calls
from mla_watch.sources.project.csharp.observations import read_observations
from mla_watch.sources.project.csharp.rewards import read_rewards
from mla_watch.sources.project.csharp.run_time import settings_set_by_code
from mla_watch.sources.project.csharp.scope import Scope
from mla_watch.sources.project.csharp.tags import read_tags

from .files import ProjectFiles
from .in_use import in_use, scenes_named

# A script that calls one of these is part of the training, though it is no agent.
TRAINING_CALLS = ("AddReward", "SetReward", "GroupReward", "EndEpisode", "GroupEpisode", "RegisterAgent")
# What Unity saves of any component, and the package of any agent.
NOT_THE_USERS = re.compile(
    r"m_(Name|Enabled|ObjectHideFlags|Editor\w+)|agentParameters.*|hasUpgraded\w+|[mM]axStep|.*\.(fileID|guid|type)"
)
MOST_FIELDS = 200


def read_project(root: Path, scenes: Sequence[str] = ()) -> Project:
    """`scenes` are those to judge, by name or path. Raises MlaWatchError only if there is no such scene."""
    files = ProjectFiles(root)
    chosen = scenes_named(scenes, files)
    reader = _Reader(files)
    placed = reader.place()
    agents = [agent for scene, found in placed.items() for agent in reader.agents(scene, found)]
    used = in_use(agents, chosen, files)
    agents = [replace(agent, is_in_use=agent.scene in used) for agent in agents]
    scripts = [script for scene, found in placed.items() for script in reader.scripts(scene, found, scene in used)]
    agents = [replace(agent, rewards=reader.rewards_of(agent, scripts)) for agent in agents]
    loose = list(reader.unplaced_agents(placed))
    # Where no scene could be read, only the project's one agent is surely in use.
    scripts += [reader.script(Scope.of(reader.code, each), None, not agents and len(loose) == 1) for each in loose]
    agents += [reader.agent(Scope.of(reader.code, each)) for each in loose]
    settings = (defined_tags(files), package_version(files))
    return Project(str(root), tuple(agents), tuple(scripts), *settings, files.unread, tuple(files.ending_in(".demo")))


class _Reader:
    def __init__(self, files: ProjectFiles) -> None:
        self.files, self.code = files, Code(files)
        self.agent_classes = list(self.code.derived_from("Agent"))
        paths = {path for call in TRAINING_CALLS for path in self.code.matching(call)}
        paths |= readers_of_stored_actions(self.code)
        helpers = [each for path in sorted(paths) for each in self.code.classes_in(path)]
        helpers += [one for each in helpers for one in self.code.derived_from(each)]
        self.classes = self._by_guid([*self.agent_classes, *helpers])
        sensors = ("SensorComponent", "GridSensorComponent", "RayPerceptionSensorComponentBase")
        self.roles = Roles(
            self._by_guid(self.agent_classes).keys(),
            self._by_guid(each for base in sensors for each in self.code.derived_from(base)).keys(),
            self._by_guid(self.code.derived_from("ActuatorComponent")).keys(),
            self._by_guid(self.code.derived_from("DecisionRequester")).keys(),
        )

    def _by_guid(self, classes: Iterable[Class]) -> dict[str, Class]:
        """A script stands for the class of its own name, or else for its first."""
        found: dict[str, Class] = {}
        for each in classes:
            for source, _ in each.declarations:
                guid = self.files.guid_of(source.path)
                if guid and (guid not in found or PurePosixPath(source.path).stem == each.name):
                    found[guid] = each
        return found

    def place(self) -> dict[str, list[Placed]]:
        """By scene, for those that have an agent. A prefab stands in for an agent that no scene has."""
        parts = {*self.roles.sensors, *self.roles.actuators, *self.roles.requesters}
        assets = Assets(self.files, {*PACKAGE_SCRIPTS, *self.classes, *parts})
        prefabs = {guid: self._placed(assets, guid=guid) for guid in assets.prefabs}
        with_agents = {guid: found for guid, found in prefabs.items() if any(each.behavior for each in found)}
        placed = {}
        for scene in self.files.ending_in(".unity"):
            asset = assets.open(scene)
            found = list(placed_in(asset, self.roles))
            present = {each.script for each in found}
            for guid in sorted(asset.held_prefabs() & with_agents.keys()) if with_agents else ():
                found += [each for each in with_agents[guid] if each.script not in present]
            if asset.documents.is_damaged:
                self.files.give_up(scene, "is damaged, as by a merge conflict")
            if any(each.behavior for each in found):
                placed[scene] = found
        in_scenes = {each.script for found in placed.values() for each in found if each.behavior}
        for guid, found in with_agents.items():
            if any(each.behavior and each.script not in in_scenes for each in found):
                placed[assets.prefabs[guid]] = found
        return placed

    def _placed(self, assets: Assets, guid: str) -> list[Placed]:
        if not (asset := assets.prefab(guid)):
            return []
        found = list(placed_in(asset, self.roles))
        if asset.documents.is_damaged:
            self.files.give_up(asset.documents.path, "is damaged, as by a merge conflict")
        return found

    def agents(self, scene: str, placed: Sequence[Placed]) -> Iterator[Agent]:
        """Copies that agree in all that was read count as one."""
        read: dict[object, Agent] = {}
        saved_of = functools.cache(functools.partial(self._saved_in, scene))
        copies: dict[object, list[tuple[Agent, Placed]]] = defaultdict(list)
        for each in placed:
            if each.behavior:
                # Copies differ in what they refer to, which matters only where one refers to nothing.
                saved = tuple((k, v == "0" if k.endswith("fileID") else v) for k, v in each.saved.items())
                has = (bool(each.behavior.continuous), bool(each.behavior.space_size))
                if (key := (each.script, has, saved)) not in read:
                    scope = Scope.of(self.code, self.classes[each.script], each.saved)
                    read[key] = self.agent(scope, *has)
                    # This searches the scene again, so it is done only where it may help.
                    if read[key].observations.count is None:
                        read[key] = self.agent(replace(scope, saved_of=saved_of), *has)
                rays = tuple(replace(ray, location=read[key].location) for ray in each.behavior.rays)
                same = (each.script, replace(each.behavior, rays=rays), read[key].observations)
                copies[same].append((read[key], each))
        beside = {self.classes[each.script].location.path for each in placed if each.script in self.classes}
        is_read_elsewhere = bool(beside & readers_of_stored_actions(self.code))
        for group in copies.values():
            agent, first = group[0]
            fields = [(name, value) for name, value in first.saved.items() if not NOT_THE_USERS.fullmatch(name)]
            yield replace(
                agent,
                actions=replace(agent.actions, is_complete=agent.actions.is_complete and not is_read_elsewhere),
                behavior=first.behavior,
                scene=scene,
                object_name=first.object_name,
                copies=len(group),
                teams=tuple(sorted({each.team for _, each in group})),
                places=first.places or {},
                fields=dict(fields[:MOST_FIELDS]),
            )

    def _saved_in(self, scene: str, script: Class) -> dict[str, str] | None:
        if self.code.lineage(script)[1] not in ("MonoBehaviour", "Agent"):
            return None
        classes = self._by_guid([script, *self.code.derived_from(script)])
        # Another class of the same file may be the one that its GUID stands for.
        if any(PurePosixPath(each.location.path).stem != each.name for each in classes.values()):
            return None
        return agreed_fields(Assets(self.files, classes.keys()).open(scene))

    def agent(self, scope: Scope, has_continuous: bool = True, has_sensor: bool = True) -> Agent:
        try:
            observations = read_observations(scope, has_sensor)
            actions = read_actions(scope, "continuous" if has_continuous else "discrete")
        except RecursionError:
            observations, actions = Observations(), Actions()
        paths = tuple(source.path for source in self.code.sources_of(scope.runner))
        set_by_code = settings_set_by_code(scope, self.agent_classes)
        return Agent(scope.runner.name, scope.runner.location, observations, actions, paths, set_by_code=set_by_code)

    def rewards_of(self, agent: Agent, scripts: Sequence[Script]) -> tuple[RewardLine, ...]:
        own = next(each for each in self.agent_classes if each.location == agent.location)
        names = {"", *(each.name for each in self.code.lineage(own)[0])}
        lines = (line for script in scripts if script.scene == agent.scene for line in script.rewards)
        return tuple(dict.fromkeys(line for line in lines if line.agent in names))

    def unplaced_agents(self, placed: dict[str, list[Placed]]) -> Iterator[Class]:
        found = {self.classes[each.script] for scene in placed.values() for each in scene if each.behavior}
        bases = {base for each in self.agent_classes for base in self.code.lineage(each)[0][1:]}
        return (each for each in self.agent_classes if each not in found | bases and not each.is_abstract)

    def scripts(self, scene: str, placed: Sequence[Placed], is_in_use: bool) -> Iterator[Script]:
        first = {each.script: each for each in reversed(placed) if each.script in self.classes}
        for guid, each in sorted(first.items(), key=lambda pair: self.classes[pair[0]].name):
            yield self.script(Scope.of(self.code, self.classes[guid], each.saved), scene, is_in_use)

    def script(self, scope: Scope, scene: str | None, is_in_use: bool) -> Script:
        paths = tuple(source.path for source in self.code.sources_of(scope.runner))
        has_groups = bool(set(paths) & set(self.code.matching("RegisterAgent")))
        try:
            tags, frame_calls, rewards = read_tags(scope), read_frame_calls(scope), read_rewards(scope)
        except RecursionError:
            tags, frame_calls, rewards = (), (), ()
        return Script(scope.runner.name, paths, scene, is_in_use, tags, frame_calls, has_groups, rewards)
