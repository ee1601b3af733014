"""Real git repositories for tests."""

from driftgate.trees.git import git


class Repo:
    def __init__(self, root, files=None, commit=True):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        self.write(files or {})
        if files and commit:
            self.commit()

    def git(self, *arguments, input=None):
        return git(*map(str, arguments), cwd=self.root, input=input)

    def write(self, files):
        """Text or bytes by path. None deletes."""
        for path, content in files.items():
            file = self.root / path
            if content is None:
                file.unlink()
            else:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD").decode().strip()

    def patch(self, files, *flags):
        """What git prints for a change, which is then undone."""
        self.write(files)
        self.git("add", "--all")
        patch = self.git("diff", "--cached", "--binary", *flags)
        self.git("reset", "--quiet", "--hard")
        return patch
