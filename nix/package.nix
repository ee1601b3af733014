# driftgate. With no further arguments it has only what `check` and `audit` need.
{
  pkgs,
  python,
  source,
  extras ? [ ],
  libraries ? [ ],
  tools ? [ ],
  variables ? { },
}:
let
  inherit (builtins) concatMap filter head match readFile;
  inherit (pkgs) lib;
  inherit (lib.importTOML ../pyproject.toml) project;

  # Requirements with a marker are named below, or passed in `libraries`.
  plain = filter (requirement: match "driftgate.*|.*;.*" requirement == null);
  fromNixpkgs = requirement: python.pkgs.${head (match "([a-z0-9-]+).*" requirement)};
  requirements = project.dependencies ++ concatMap (extra: project.optional-dependencies.${extra}) extras;
in
python.pkgs.buildPythonApplication {
  pname = project.name;
  version = head (match ''.*__version__ = "([^"]+)".*'' (readFile ../python/driftgate/version.py));
  src = source;
  pyproject = true;
  build-system = [ python.pkgs.hatchling ];
  dependencies = map fromNixpkgs (plain requirements ++ [ "ast-grep-py" ]) ++ libraries;

  makeWrapperArgs = [
    "--prefix"
    "PATH"
    ":"
    (lib.makeBinPath ([ pkgs.git ] ++ tools))
  ]
  ++ concatMap (name: [
    "--set-default"
    name
    variables.${name}
  ]) (builtins.attrNames variables);

  # The bundled studies are pinned by hash.
  dontPatchShebangs = true;
  pythonImportsCheck = [ "driftgate.cli" ];

  meta = {
    inherit (project) description;
    license = lib.licenses.asl20;
    mainProgram = "driftgate";
  };
}
