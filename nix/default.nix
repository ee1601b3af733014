# The flake's outputs for one system.
{ pkgs, source }:
let
  inherit (pkgs) lib;
  inherit (pkgs.stdenv.hostPlatform) isLinux;

  python = pkgs.python313;
  nodejs = pkgs.nodejs_24;

  npm = pkgs.callPackage ./npm.nix { inherit nodejs; };
  bce-engine = npm.unpack "bce-engine" ../node/bce-engine;
  claude-code = pkgs.callPackage ./claude-code.nix { inherit npm; };
  # The tarball itself, so that driftgate can hold it to the registered integrity value.
  nina = npm.fetchOne ../node/nina "node_modules/@xhulz/nina";

  forLabels.DRIFTGATE_BCE = "${bce-engine}/node_modules/bce-engine/dist/cli.js";
  variables = forLabels // {
    DRIFTGATE_CLAUDE = lib.getExe claude-code;
    DRIFTGATE_NINA = "${nina}";
  };
  # bce-engine unpacks the tree that it grades with tar.
  labelTools = [
    nodejs
    pkgs.gnutar
  ];
  tools =
    labelTools
    ++ [
      pkgs.bashInteractive
      pkgs.coreutils
    ]
    ++ lib.optionals isLinux [ pkgs.bubblewrap ];

  # An auditor should not have to fetch a model runtime or a reviewer.
  package = arguments: import ./package.nix ({ inherit pkgs python source; } // arguments);
  minimal = package { extras = [ "timestamp" ]; };
  labeller = package {
    tools = labelTools;
    variables = forLabels;
  };
  driftgate = package {
    inherit tools variables;
    extras = [
      "laya"
      "serve"
      "timestamp"
    ];
    libraries =
      if isLinux then
        [
          python.pkgs.onnx
          python.pkgs.onnxruntime
        ]
      else
        [ (pkgs.callPackage ./mlx.nix { inherit python; }) ];
  };

  app = name: description: script: {
    type = "app";
    program = lib.getExe (pkgs.writeShellScriptBin name script);
    meta = { inherit description; };
  };
  # A study is named before the options, or after them.
  orBundledStudy = flags: ''
    [[ $# -gt 0 && ($1 != -* || -e ''${!#}) ]] || set -- ${source}/experiments/jev-gate ${flags} "$@"
  '';
  check =
    name: script:
    pkgs.runCommand name { } ''
      export HOME=$TMPDIR
      ${script}
      touch "$out"
    '';
in
rec {
  packages = {
    default = driftgate;
    inherit
      minimal
      bce-engine
      claude-code
      nina
      ;
  }
  // lib.optionalAttrs isLinux { image = pkgs.callPackage ./image.nix { inherit driftgate; }; };

  apps = {
    label = app "label" "Label a study with the pinned bce-engine" ''
      ${orBundledStudy "--check"}
      exec ${lib.getExe labeller} label --engine bce "$@"
    '';
    audit = app "audit" "Re-hash and recompute a study, a suite or an archive" ''
      ${orBundledStudy ""}
      exec ${lib.getExe minimal} audit "$@"
    '';
    run-all = app "run-all" "Run, score and audit every bundled experiment" ''
      exec ${lib.getExe driftgate} run-all "$@"
    '';
  };

  checks = {
    inherit claude-code;
    labels = check "labels" "${apps.label.program} --engine both";
    run-all = check "run-all" "${apps.run-all.program} --offline";
  };

  devShells.default = pkgs.mkShell {
    packages = tools ++ [
      python
      pkgs.git
      pkgs.just
    ];
    # The recipes install wheels into .venv, and Linux wheels expect these libraries from the system.
    env =
      variables
      // lib.optionalAttrs isLinux {
        LD_LIBRARY_PATH = lib.makeLibraryPath [
          pkgs.stdenv.cc.cc.lib
          pkgs.zlib
        ];
      };
  };
}
