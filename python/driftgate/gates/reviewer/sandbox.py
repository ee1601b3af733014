"""What keeps the reviewer inside its scratch repository: bubblewrap on Linux, the client's own on macOS."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from driftgate.bundled import EXPERIMENTS
from driftgate.errors import NotInstalled, Unavailable
from driftgate.gates.programs import find_program
from driftgate.gates.scratch import Finished, Scratch, open_scratch

PLATFORM = sys.platform
START_SECONDS = 60
NIX_STORE = Path("/nix/store")

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SYSTEM = (
    *("/bin", "/sbin", "/lib", "/lib32", "/lib64", str(NIX_STORE)),
    *(
        f"/usr/{name}"
        for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "local/bin", "local/lib")
    ),
    *(f"/usr/share/{name}" for name in ("ca-certificates", "nodejs")),
    *(f"/etc/{name}" for name in ("alternatives", "ld.so.cache", "hosts", "resolv.conf", "nsswitch.conf")),
    *(
        f"/etc/{name}"
        for name in ("ssl/certs", "ssl/cert.pem", "pki/ca-trust", "pki/tls/certs", "ca-certificates")
    ),
)
_NIX_COPIES = ("*-source/experiments", "*-driftgate*/lib/python3*/site-packages/driftgate/experiments")
_MACOS_PRIVATE = ("/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/Users", "/Volumes")


def repository_in(scratch: Scratch) -> Path:
    return scratch.folder / "repo"


class Sandbox:
    """The client confines its own tools, so programs are started as they are."""

    name = "client"
    _wrappers = 0

    def client_settings(self, repository: Path) -> dict[str, Any]:
        private = [*_MACOS_PRIVATE, str(Path.home()), str(repository.parents[1])]
        return {
            "sandbox": {
                "enabled": True,
                "failIfUnavailable": True,
                "allowUnsandboxedCommands": False,
                "autoAllowBashIfSandboxed": False,
                "filesystem": {
                    "denyRead": private,
                    "allowRead": [str(repository.parent / name) for name in (repository.name, "home")],
                    # nina's hooks run outside the sandbox, so no command may rewrite one.
                    "denyWrite": sorted(map(str, repository.iterdir())),
                },
            },
            # The client reads the instructions in every folder above the one it works in.
            "claudeMdExcludes": [
                str(folder / name)
                for folder in repository.parents
                for name in ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/**")
            ],
        }

    def run(
        self,
        scratch: Scratch,
        command: Sequence[str],
        variables: Mapping[str, str],
        *,
        timeout_seconds: float = START_SECONDS,
        programs: Sequence[Path] = (),
        files: Iterable[Path] = (),
        reviewing: bool = False,
        stopped_file: Path | None = None,
    ) -> Finished:
        """Runs in the scratch repository, with `programs` on PATH and `files` readable.

        A review has the network and cannot write. Anything else can write, and has no network.
        """
        repository = repository_in(scratch)
        repository.mkdir(exist_ok=True)
        # A script names its interpreter by the link, if it is one.
        files = [*files, *programs]
        programs = [program.resolve() for program in (*programs, *map(find_program, ("git", "bash", "cat")))]
        folders = dict.fromkeys([*(str(program.parent) for program in programs), *_SYSTEM_PATH])
        places = {"SHELL": str(find_program("bash").resolve()), "CLAUDE_CODE_TMPDIR": str(scratch.temp)}
        visible = [
            Path(command[0]),
            *files,
            *(path for program in programs for path in _installation(program)),
        ]
        return scratch.run(
            [*self._wrapper(scratch, visible, reviewing), *command],
            scratch.environment(os.pathsep.join(folders)) | places | dict(variables),
            timeout_seconds=timeout_seconds,
            cwd=repository,
            wrappers=self._wrappers,
            stopped_file=stopped_file,
        )

    def _wrapper(self, scratch: Scratch, visible: Sequence[Path], reviewing: bool) -> list[str]:
        return []


class Bubblewrap(Sandbox):
    """The whole client sees the scratch repository, the system's programs and itself."""

    name = "bubblewrap"
    _wrappers = 2  # bubblewrap, and its init process inside

    def __init__(self, program: Path) -> None:
        self._program = program
        # Installed among the system's files, or built there by Nix, driftgate brings its studies' labels.
        copies = (path for pattern in _NIX_COPIES for path in NIX_STORE.glob(pattern))
        self._answer_keys = sorted({path.resolve() for path in (EXPERIMENTS, *copies) if path.is_dir()})

    def client_settings(self, repository: Path) -> dict[str, Any]:
        # Nested in ours, the client's own sandbox makes every command fail.
        return {}

    def _wrapper(self, scratch: Scratch, visible: Sequence[Path], reviewing: bool) -> list[str]:
        repository = str(repository_in(scratch))
        options = [
            "--unshare-all",
            "--unshare-user",
            "--die-with-parent",
            "--new-session",
            "--cap-drop",
            "ALL",
        ]
        options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        system = [Path(path) for path in _SYSTEM if os.path.exists(path)]
        extra = [path for path in dict.fromkeys(visible) if not _within(path, system)]
        for path in (*system, *extra):
            options += ["--ro-bind", str(path), str(path)]
        for path in self._answer_keys:
            if _within(path, [*system, *extra]):
                options += ["--tmpfs", str(path)]
        options += ["--tmpfs", str(scratch.home), "--tmpfs", str(scratch.temp)]
        options += ["--share-net", "--ro-bind"] if reviewing else ["--bind"]
        return [str(self._program), *options, repository, repository, "--chdir", repository, "--"]


def find_sandbox() -> Sandbox:
    """This system's sandbox, once it has been seen to start."""
    if PLATFORM == "darwin" and shutil.which("sandbox-exec"):
        return Sandbox()
    if PLATFORM != "linux":
        raise Unavailable(
            "this system has no sandbox for the reviewer",
            "Run it on Linux with bubblewrap, or on macOS with sandbox-exec on PATH.",
        )
    program = shutil.which("bwrap")
    if program is None:
        raise NotInstalled(
            "bubblewrap is not installed, and the reviewer never runs without isolation",
            "Install your system's bubblewrap package.",
        )
    sandbox = Bubblewrap(Path(program).absolute())
    with open_scratch() as scratch:
        finished = sandbox.run(scratch, [str(find_program("git").resolve()), "--version"], {})
    if not finished.succeeded:
        raise Unavailable(
            f"bubblewrap cannot start git here ({finished.complaint})",
            "It needs user namespaces. docs/reviewer.md gives the options for Docker, Podman and Ubuntu.",
        )
    return sandbox


def _installation(program: Path) -> list[Path]:
    """A program, and the libraries installed with it."""
    prefix = program.parents[1] if program.parent.name == "bin" else None
    folders = [prefix / name for name in ("lib", "libexec")] if prefix and prefix != Path.home() else []
    return [program, *filter(Path.is_dir, folders)]


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return any(f"{path}/".startswith(f"{folder}/") for folder in folders)
