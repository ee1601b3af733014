# MLX from its wheels, because nixpkgs builds it without Metal. The version is that of requirements/run.txt.
{ fetchPypi, python }:
let
  version = "0.32.0";
  wheel =
    pname: tag: abi: sha256:
    fetchPypi {
      inherit
        pname
        version
        abi
        sha256
        ;
      format = "wheel";
      dist = tag;
      python = tag;
      platform = "macosx_14_0_arm64";
    };
in
python.pkgs.buildPythonPackage rec {
  pname = "mlx";
  inherit version;
  format = "wheel";
  src = wheel "mlx" "cp313" "cp313" "abb786ee1e9638759be82583222fc7d09c5650ef90ad2b7c5da7d1931a8676dc";
  metal = wheel "mlx_metal" "py3" "none" "5b64b20ac24b0c401f489de01e8209edc4d372125201f19314e6f39e385322aa";

  # mlx.core looks for libmlx beside itself, so both wheels go into one folder, as pip would put them.
  postInstall = ''
    ${python.interpreter} -m zipfile --extract ${metal} "$out/${python.sitePackages}"
  '';
  dontCheckRuntimeDeps = true;
  dontStrip = true;
  pythonImportsCheck = [ "mlx.core" ];
}
