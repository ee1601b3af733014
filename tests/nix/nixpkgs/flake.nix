{
  description = "A stand-in for nixpkgs, which tests our wiring and not nixpkgs' names";
  outputs = _: { lib = import ./lib.nix; };
}
