# Packages from an npm lock that holds versions and hashes but no addresses.
{
  lib,
  runCommand,
  cacert,
  nodejs,
}:
rec {
  # Each locked package, by its path under the lock's folder.
  entries = folder: builtins.removeAttrs (lib.importJSON (folder + "/package-lock.json")).packages [ "" ];

  # Nix holds the tarball to the lock's integrity value, so any mirror will do.
  fetch =
    path: entry:
    let
      name = builtins.head (builtins.match ".*node_modules/(.*)" path);
    in
    runCommand "${builtins.baseNameOf name}-${entry.version}.tgz"
      {
        nativeBuildInputs = [ nodejs ];
        outputHashMode = "flat";
        outputHashAlgo = "sha512";
        outputHash = entry.integrity;
        impureEnvVars = lib.fetchers.proxyImpureEnvVars ++ [ "npm_config_registry" ];
        NODE_EXTRA_CA_CERTS = "${cacert}/etc/ssl/certs/ca-bundle.crt";
      }
      ''
        export HOME=$PWD
        npm pack --loglevel error --no-update-notifier ${name}@${entry.version}
        mv ./*.tgz "$out"
      '';

  fetchOne = folder: path: fetch path (entries folder).${path};

  # Every package at its path in the lock, with nothing patched.
  unpack =
    name: folder:
    runCommand name { } (
      builtins.concatStringsSep "" (
        lib.mapAttrsToList (path: entry: ''
          mkdir -p "$out/${path}"
          tar -xzf ${fetch path entry} -C "$out/${path}" --strip-components 1
        '') (entries folder)
      )
    );
}
