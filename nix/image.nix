# Its timestamps are left at their fixed defaults, so that the digest depends on the inputs alone.
{
  dockerTools,
  bashInteractive,
  coreutils,
  git,
  driftgate,
}:
let
  home = "/home/driftgate";
in
dockerTools.buildLayeredImage {
  name = "driftgate";
  tag = driftgate.version;
  contents = [
    driftgate
    git
    bashInteractive
    coreutils
    dockerTools.caCertificates
    dockerTools.usrBinEnv
    (dockerTools.fakeNss.override {
      extraPasswdLines = [ "driftgate:x:1000:1000::${home}:/bin/bash" ];
      extraGroupLines = [ "driftgate:x:1000:" ];
    })
  ];

  # Writable by any user, so that `--user` can match the owner of a mounted folder.
  extraCommands = ''
    mkdir -p tmp work .${home}
    chmod 1777 tmp work .${home}
  '';

  config = {
    Entrypoint = [ "/bin/driftgate" ];
    Cmd = [ "run-all" ];
    User = "1000:1000";
    WorkingDir = "/work";
    Env = [
      "HOME=${home}"
      "PATH=/bin"
      "SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt"
    ];
  };
}
