{
  description = "driftgate, with every tool that its studies pin";

  inputs.nixpkgs.url = "github:NixOS/nixpkgs/nixos-unstable";

  outputs =
    { self, nixpkgs }:
    let
      inherit (nixpkgs) lib;
      forEachSystem = lib.genAttrs [
        "x86_64-linux"
        "aarch64-linux"
        "aarch64-darwin"
      ];
      built = forEachSystem (
        system:
        import ./nix {
          source = self;
          pkgs = import nixpkgs {
            inherit system;
            config.allowUnfreePredicate = package: lib.getName package == "claude-code";
          };
        }
      );
    in
    {
      packages = forEachSystem (system: built.${system}.packages);
      apps = forEachSystem (system: built.${system}.apps);
      checks = forEachSystem (system: built.${system}.checks);
      devShells = forEachSystem (system: built.${system}.devShells);
    };
}
