# Real derivations, built from the host's programs. The test writes their places to host.json.
{
  system,
  config ? { },
}:
let
  lib = import ./lib.nix;
  host = lib.importJSON ./host.json;

  runCommand =
    name: attributes: script:
    derivation (
      attributes
      // {
        inherit name system script;
        builder = host.bash;
        args = [ ./builder.sh ];
        inputPath = lib.makeBinPath (attributes.nativeBuildInputs or [ ]);
      }
    );
  empty = name: runCommand name { } "mkdir $out";
  linked = name: path: target: runCommand name { } "mkdir -p $(dirname $out/${path}); ln -s ${target} $out/${path}";

  # Keeps its arguments for the test to read. As in nixpkgs, an unfree package needs the predicate's consent.
  package =
    arguments: script:
    assert (arguments.meta.license.free or true) || config.allowUnfreePredicate arguments;
    runCommand "${arguments.pname}-${arguments.version}" { inherit (arguments) src; } script
    // {
      inherit arguments;
      inherit (arguments) version;
      meta = arguments.meta or { };
    };
  described = name: arguments: empty name // { inherit arguments; };

  pkgs =
    lib.genAttrs [
      "autoPatchelfHook"
      "bashInteractive"
      "bubblewrap"
      "coreutils"
      "just"
      "makeWrapper"
      "zlib"
    ] empty
    // {
      inherit lib runCommand;
      callPackage =
        file: given:
        let
          make = import file;
        in
        make (builtins.intersectAttrs (builtins.functionArgs make) pkgs // given);

      git = linked "git" "bin/git" host.git;
      gnutar = linked "gnutar" "bin/tar" host.tar;
      nodejs_24 = linked "nodejs" "bin" host.nodeFolder;
      cacert = linked "cacert" "etc/ssl/certs/ca-bundle.crt" host.certificates;
      fetchPypi = described "wheel";
      mkShell = described "shell";
      writeShellScriptBin =
        name: text:
        runCommand name { text = "#!${host.bash}\n${text}"; } ''
          mkdir -p $out/bin; echo "$text" >$out/bin/${name}; chmod +x $out/bin/${name}
        ''
        // {
          meta.mainProgram = name;
        };

      stdenv = {
        hostPlatform = {
          inherit system;
          isLinux = builtins.match ".*-linux" system != null;
        };
        cc.cc.lib = empty "gcc-lib";
        mkDerivation =
          arguments:
          package arguments ''
            tar -xzf $src --strip-components 1
            ${arguments.installPhase}
            ${if arguments.dontStrip or false then "" else "strip $out/libexec/*"}
            ${if arguments.doInstallCheck or false then arguments.installCheckPhase else ""}
          '';
      };

      dockerTools = {
        buildLayeredImage = described "image";
        caCertificates = empty "ca-certificates";
        usrBinEnv = empty "usr-bin-env";
        fakeNss.override = described "fake-nss";
      };

      python313 = empty "python313" // {
        interpreter = host.python;
        sitePackages = "lib";
        pkgs = lib.genAttrs host.libraries empty // {
          buildPythonPackage = arguments: package arguments "mkdir $out; ${arguments.postInstall}";
          # Builds and unpacks the real wheel. Its libraries are the host's.
          buildPythonApplication =
            arguments:
            package arguments ''
              (cd $src && ${host.python} -m hatchling build --target wheel --directory $TMPDIR)
              ${host.python} -m zipfile --extract ./*.whl $out/lib
              printf '#!/bin/sh\nexec ${host.python} -P -m driftgate "$@"\n' >$out/start
              chmod +x $out/start
              makeWrapper $out/start $out/bin/driftgate ${toString arguments.makeWrapperArgs} \
                --set PYTHONPATH $out/lib --set PYTHONDONTWRITEBYTECODE 1
            '';
        };
      };
    };
in
pkgs
