//! A tree on disk, for the digest cache and for naming the files that differ from an earlier tree.

use super::tree::Stamp;
use super::{Entry, Kind, Tree, TreePath};
use crate::digest::Digest;

const MAGIC: &[u8] = b"proofgate manifest 1\n";
const KINDS: [Kind; 3] = [Kind::File, Kind::Executable, Kind::Link];
const HAS_STAMP: u8 = 0x80;

impl Tree {
    pub(crate) fn to_manifest(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &self.digest().0].concat();
        for entry in self.entries() {
            bytes.extend(entry.path.as_bytes());
            bytes.extend([0, entry.kind as u8 | entry.stamp.map_or(0, |_| HAS_STAMP)]);
            bytes.extend(entry.digest.0);
            if let Some(stamp) = entry.stamp {
                bytes.extend(stamp.inode.to_le_bytes());
                bytes.extend(stamp.size.to_le_bytes());
                bytes.extend(stamp.modified_ns.to_le_bytes());
                bytes.extend(stamp.changed_ns.to_le_bytes());
            }
        }
        bytes
    }

    /// `None` for bytes that are damaged or cut short.
    pub(crate) fn from_manifest(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes.strip_prefix(MAGIC)?;
        let digest = Digest(take(&mut rest)?);
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let path = TreePath::from_bytes(rest.split_off(..memchr::memchr(0, rest)?)?);
            let [_end_of_path, flags] = take(&mut rest)?;
            let kind = *KINDS.get(usize::from(flags & !HAS_STAMP))?;
            let digest = Digest(take(&mut rest)?);
            let stamp = if flags & HAS_STAMP == 0 { None } else { Some(take_stamp(&mut rest)?) };
            entries.push(Entry { stamp, ..Entry::new(path, kind, digest) });
        }
        Some(Self::new(entries)).filter(|tree| tree.digest() == digest)
    }
}

fn take_stamp(rest: &mut &[u8]) -> Option<Stamp> {
    Some(Stamp {
        inode: u64::from_le_bytes(take(rest)?),
        size: u64::from_le_bytes(take(rest)?),
        modified_ns: i64::from_le_bytes(take(rest)?),
        changed_ns: i64::from_le_bytes(take(rest)?),
    })
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_manifest_never_gives_another_tree() {
        let stamp = Stamp { inode: 1, size: 2, modified_ns: 3, changed_ns: 4 };
        let entry = |path: &str, kind, stamp| Entry {
            stamp,
            ..Entry::new(TreePath::parse(path).unwrap(), kind, Digest::of(path))
        };
        let tree = Tree::new(vec![
            entry("a", Kind::Link, None),
            entry("b/c", Kind::Executable, Some(stamp)),
        ]);
        let bytes = tree.to_manifest();
        assert_eq!(Tree::from_manifest(&bytes).unwrap().entries()[1].stamp, Some(stamp));
        for index in 0..bytes.len() {
            assert!(Tree::from_manifest(&bytes[..index]).is_none());
            let mut flipped = bytes.clone();
            flipped[index] ^= 0x41;
            assert!(
                Tree::from_manifest(&flipped)
                    .is_none_or(|read| read.changes_since(&tree).is_empty())
            );
        }
    }
}
