# The npm package is a stub. The program is in one of its platform packages, and only this system's is fetched.
{
  lib,
  stdenv,
  autoPatchelfHook,
  makeWrapper,
  npm,
}:
let
  platform =
    {
      x86_64-linux = "linux-x64";
      aarch64-linux = "linux-arm64";
      aarch64-darwin = "darwin-arm64";
    }
    .${stdenv.hostPlatform.system};
  path = "node_modules/@anthropic-ai/claude-code-${platform}";
  entry = (npm.entries ../node/claude-code).${path};
in
stdenv.mkDerivation {
  pname = "claude-code";
  inherit (entry) version;
  src = npm.fetch path entry;
  nativeBuildInputs = [ makeWrapper ] ++ lib.optionals stdenv.hostPlatform.isLinux [ autoPatchelfHook ];

  # Stripped, the file still runs, but as the bare runtime that it embeds. The install check would see that.
  dontStrip = true;

  installPhase = ''
    install -D -m 755 claude "$out/libexec/claude"
    makeWrapper "$out/libexec/claude" "$out/bin/claude" --set DISABLE_AUTOUPDATER 1
  '';

  doInstallCheck = true;
  installCheckPhase = ''
    test "$(HOME=$TMPDIR "$out/bin/claude" --version)" = "${entry.version} (Claude Code)"
  '';

  meta = {
    license = lib.licenses.unfree;
    mainProgram = "claude";
  };
}
