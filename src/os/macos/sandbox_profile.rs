//! Turns a [`Confinement`] into a profile for `sandbox-exec`. It makes no call, so its tests run on Linux too.
//!
//! Of the rules that match, the last one counts.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::os::{Confinement, Servers};

const ALWAYS: &str = r#"(version 1)
(allow default)
; A stale pid file must not end the user's own server.
(deny signal)
(allow signal (target same-sandbox))
; Each of these has a process outside the sandbox do the work.
(deny appleevent-send job-creation lsopen user-preference-write)
; ps is setuid, and no such program starts inside a sandbox.
(allow process-exec (literal "/bin/ps") (with no-sandbox))
(deny file-write*)
(allow file-write*
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/random") (literal "/dev/urandom")
  (literal "/dev/dtracehelper") (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$") (subpath "/dev/fd"))
"#;

const ONLY_THIS_MACHINE: &str = r#"(deny network-outbound)
(allow network-outbound (remote ip "localhost:*"))
; It resolves every name, localhost too.
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
"#;

pub(super) struct SandboxProfile {
    pub(super) text: String,
    /// `NAME=path` for each path. No path is in the text, where a quote in its name could end a rule.
    parameters: Vec<OsString>,
}

impl SandboxProfile {
    /// `taken_ports` are those of the servers that this machine runs already.
    pub(super) fn new(confinement: &Confinement, taken_ports: &BTreeSet<u16>) -> Self {
        let mut profile = Self { text: ALWAYS.to_owned(), parameters: Vec::new() };
        profile.add_for_each(&confinement.writable, "(allow file-write* (subpath PATH))");
        profile.add_for_each(&confinement.unreadable, "(deny file-read-data (literal PATH))");
        if let Servers::Own { socket_folders } = &confinement.servers {
            profile.text += ONLY_THIS_MACHINE;
            let rule = "(allow network-outbound (remote unix-socket (subpath PATH)))";
            profile.add_for_each(socket_folders, rule);
            for port in taken_ports {
                profile.text +=
                    &format!("(deny network-outbound (remote ip \"localhost:{port}\"))\n");
            }
        }
        profile
    }

    /// The arguments that give `sandbox-exec` the paths.
    pub(super) fn definitions(&self) -> impl Iterator<Item = OsString> {
        self.parameters.iter().flat_map(|parameter| ["-D".into(), parameter.clone()])
    }

    /// One rule for each path, since a rule with no filter would hold for everything.
    fn add_for_each(&mut self, paths: &[PathBuf], rule: &str) {
        for path in paths {
            let name = format!("PATH_{}", self.parameters.len());
            self.text += &rule.replace("PATH", &format!("(param \"{name}\")"));
            self.text.push('\n');
            let mut parameter = OsString::from(name + "=");
            parameter.push(path);
            self.parameters.push(parameter);
        }
    }
}

/// The ports that wait for anyone, in what `netstat -an` prints: `tcp4 0 0 127.0.0.1.5432 *.* LISTEN`.
pub(super) fn ports_with_a_server(netstat: &str) -> BTreeSet<u16> {
    let port = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, local, "*.*", ..] => local.rsplit_once('.')?.1.parse().ok(),
        _ => None,
    };
    netstat.lines().filter_map(port).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added_rules(profile: &SandboxProfile) -> &str {
        profile.text.strip_prefix(ALWAYS).unwrap()
    }

    #[test]
    fn with_nothing_writable_nothing_is_allowed() {
        let profile = SandboxProfile::new(&Confinement::default(), &[5432].into());
        assert_eq!((added_rules(&profile), profile.definitions().count()), ("", 0));
    }

    #[test]
    fn altered_code_reaches_only_new_servers() {
        let confinement = Confinement {
            writable: vec!["/copy".into(), "/temp".into()],
            unreadable: vec!["/shop/a.py".into()],
            servers: Servers::Own { socket_folders: vec!["/temp".into()] },
        };
        let profile = SandboxProfile::new(&confinement, &[5432, 80].into());
        insta::assert_snapshot!(added_rules(&profile), @r#"
        (allow file-write* (subpath (param "PATH_0")))
        (allow file-write* (subpath (param "PATH_1")))
        (deny file-read-data (literal (param "PATH_2")))
        (deny network-outbound)
        (allow network-outbound (remote ip "localhost:*"))
        ; It resolves every name, localhost too.
        (allow network-outbound (literal "/private/var/run/mDNSResponder"))
        (allow network-outbound (remote unix-socket (subpath (param "PATH_3"))))
        (deny network-outbound (remote ip "localhost:80"))
        (deny network-outbound (remote ip "localhost:5432"))
        "#);
        assert_eq!(
            profile.definitions().collect::<Vec<_>>().join(" ".as_ref()),
            "-D PATH_0=/copy -D PATH_1=/temp -D PATH_2=/shop/a.py -D PATH_3=/temp"
        );
    }

    #[test]
    fn no_name_changes_a_rule() {
        let writing = |path: &str| {
            let confinement = Confinement { writable: vec![path.into()], ..Confinement::default() };
            SandboxProfile::new(&confinement, &BTreeSet::new())
        };
        let odd = "/a\")) (allow default) ;\\\n=PATH";
        assert_eq!(writing(odd).text, writing("/a").text);
        assert_eq!(writing(odd).parameters, [OsString::from(format!("PATH_0={odd}"))]);
    }

    /// The rows follow the formats in `netstat.tproj/inet.c` of Apple's network_cmds.
    #[test]
    fn a_connection_is_no_server() {
        let netstat = "\
Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
udp4       0      0  *.5353                 *.*
udp4       0      0  *.*                    *.*
";
        assert_eq!(ports_with_a_server(netstat), [5353, 5432, 6379, 8080].into());
    }
}
