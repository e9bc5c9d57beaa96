"""The bridge with typescript-language-server, whose publishes are partial and have no version."""

from pathlib import Path

import pytest

from rivumi_ide import ContextTracker, ManagedLspServer

pytestmark = pytest.mark.editor

SERVER = Path(__file__).parent / "testsupport/node_modules/.bin/typescript-language-server"


async def test_each_answer_is_about_the_whole_project_as_it_is_saved(tmp_path):
    (tmp_path / "tsconfig.json").write_text('{"compilerOptions": {"lib": ["es5"]}}')
    (tmp_path / "b.ts").write_text('import { n } from "./a";\nexport const m: number = n;\n')
    tracker = ContextTracker(tmp_path)
    async with ManagedLspServer([str(SERVER), "--stdio"], tmp_path, globs=["*.ts"]) as server:
        for value, expected, said in [
            ('"one"', [("b.ts", 1, 13, 2322)], "- b.ts:2:14: error [typescript] 2322"),
            ("1", [], "All diagnostics have cleared"),
            ("2", [], ""),
            ("(", [("a.ts", 0, 18, 1109)], "- a.ts:1:19: error"),
        ]:
            (tmp_path / "a.ts").write_text(f"export const n = {value};\n")
            assert expected == [
                (each.path, each.range.start.line, each.range.start.character, each.code)
                for each in (await server.settled()).diagnostics
            ]
            assert said in "".join(context.content for context in tracker.changes().contexts)
