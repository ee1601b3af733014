let
  inherit (builtins) attrNames concatStringsSep listToAttrs readFile;
  under = folder: packages: concatStringsSep ":" (map (package: "${package}/${folder}") packages);
in
{
  genAttrs =
    names: make:
    listToAttrs (
      map (name: {
        inherit name;
        value = make name;
      }) names
    );
  mapAttrsToList = make: set: map (name: make name set.${name}) (attrNames set);
  optionals = wanted: list: if wanted then list else [ ];
  optionalAttrs = wanted: set: if wanted then set else { };
  importJSON = file: builtins.fromJSON (readFile file);
  importTOML = file: builtins.fromTOML (readFile file);
  getName = package: package.pname;
  getExe = package: "${package}/bin/${package.meta.mainProgram}";
  makeBinPath = under "bin";
  makeLibraryPath = under "lib";
  fetchers.proxyImpureEnvVars = [
    "http_proxy"
    "https_proxy"
    "no_proxy"
  ];
  licenses = {
    asl20.free = true;
    unfree.free = false;
  };
}
