"""The names that a framework defines without any configuration."""

from typing import NamedTuple


class Framework(NamedTuple):
    """A folder uses a framework if its package.json names `package`, or it holds `tool`'s configuration."""

    package: str
    tool: str = ""
    aliases: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each with the folders that it may mean, of which the first that exists counts."""
    virtual: tuple[str, ...] = ()
    """Globs on specifiers. They apply where no file and no declared package is found."""


_NUXT_SOURCES = ("app", ".")

FRAMEWORKS = (
    Framework(
        "@sveltejs/kit",
        "svelte",
        aliases=(("$lib", ("src/lib",)),),
        virtual=("$app/*", "$env/*", "$service-worker", ".*/$types", ".*/$types.*"),
    ),
    Framework(
        "nuxt",
        "nuxt",
        aliases=(
            *(("~", _NUXT_SOURCES), ("@", _NUXT_SOURCES), ("~~", (".",)), ("@@", (".",))),
            *(("#shared", ("shared",)), ("#server", ("server",))),
        ),
        virtual=("#*",),
    ),
    Framework(
        "@docusaurus/core",
        "docusaurus",
        aliases=(("@site", (".",)), ("@theme", ("src/theme",))),
        virtual=(
            "@theme/*",
            "@theme-*/*",
            "@generated/*",
            "@docusaurus/[A-Z]*",
            "@docusaurus/use*",
            "@docusaurus/router",
        ),
    ),
    Framework("next", "next", virtual=("server-only", "client-only", "private-next-*")),
    Framework("@react-router/dev", virtual=(".*/+types/*", ".*/+types")),
    Framework("@builder.io/qwik-city", virtual=("@qwik-city-*", "@qwik-client-manifest")),
    Framework("vitepress", virtual=("@theme/*", "@siteData")),
)
ALWAYS_VIRTUAL = ("/@*", "~icons/*", "~pages", "~react-pages", "uno.css", "windi.css")
"""Those of Vite and its plug-ins that have no scheme, as `virtual:` and `astro:` have."""

HAVE_PLATFORM_FILES = ("react-native", "expo")
PLATFORMS = (".ios", ".android", ".native", ".web")
