//! Linux: mount namespaces, overlays and Landlock.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, path_beneath_rules,
};
use rustix::fs::{CWD, FileType, Mode, OFlags, XattrFlags};
use rustix::io::Errno;
use rustix::mount::{
    FsMountFlags, FsOpenFlags, MountAttrFlags, MountFlags, MountPropagationFlags, MoveMountFlags,
    OpenTreeFlags,
};
use rustix::process::{getegid, geteuid};
use rustix::thread::{LinkNameSpaceType, UnshareFlags, move_into_link_name_space};

use crate::process::sandbox::{Mount, Overlay, Sandbox};

const OPAQUE: &str = "user.overlay.opaque";

/// Puts this process, which must have one thread, and all that it starts into the sandbox.
pub fn enter(sandbox: &Sandbox) -> Result<()> {
    match sandbox {
        Sandbox::Mounts(mounts) => mount_all(mounts),
        Sandbox::MountsOf(pid) => join(*pid).context("cannot join the view of the job"),
        Sandbox::WriteOnly(paths) => {
            let rules = path_beneath_rules(paths, AccessFs::from_write(ABI::V3));
            ruleset()?.add_rules(rules)?.restrict_self()?;
            Ok(())
        }
    }
}

/// Landlock version 2 lets files move between directories. Version 3, if there, adds truncation.
fn ruleset() -> Result<RulesetCreated> {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let ruleset = ruleset.handle_access(AccessFs::from_write(ABI::V2))?;
    let ruleset = ruleset.set_compatibility(CompatLevel::BestEffort);
    Ok(ruleset.handle_access(AccessFs::Truncate)?.create()?)
}

pub fn has_landlock() -> bool {
    ruleset().is_ok()
}

fn mount_all(mounts: &[Mount]) -> Result<()> {
    unshare().context("a private mount namespace is refused")?;
    let prepared = mounts.iter().map(|mount| {
        let at = mount.at().display();
        match mount {
            Mount::Overlay(layers) => {
                overlay(layers).with_context(|| format!("cannot mount an overlay on {at}"))
            }
            Mount::Bind { from, writable, .. } => {
                bind(from, *writable).with_context(|| format!("cannot bind {at}"))
            }
        }
    });
    let prepared = prepared.collect::<Vec<_>>();
    set_read_only(CWD, "/").context("cannot make the file system read-only")?;
    // Keep /proc writable for a process's own settings. If that fails, it was read-only before.
    let _ = rustix::mount::mount_remount("/proc", MountFlags::BIND | proc_flags(), "");
    for (mount, tree) in mounts.iter().zip(prepared) {
        let at = mount.at().display();
        let attached = tree.and_then(|tree| {
            attach(&tree, mount.at()).with_context(|| format!("cannot mount on {at}"))
        });
        // Another program may have deleted the mount point since it was listed, leaving nothing to
        // cover. But a path that passes are to write must exist.
        let is_needed = matches!(mount, Mount::Bind { writable: true, .. });
        if is_needed || mount.at().try_exists().unwrap_or(true) {
            attached?;
        }
    }
    Ok(())
}

/// The flags of /proc that a remount has to repeat.
fn proc_flags() -> MountFlags {
    let flags = rustix::fs::statvfs("/proc").map_or(0, |found| found.f_flag.bits() as u32);
    MountFlags::from_bits_truncate(flags)
        & (MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC)
}

/// An ordinary user needs a user namespace too, and keeps their own ids in it.
fn unshare() -> io::Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: neither flag takes descriptors away from other threads.
    let unshare = |flags| unsafe { rustix::thread::unshare_unsafe(flags) };
    if unshare(UnshareFlags::NEWNS).is_err() {
        unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
    Ok(rustix::mount::mount_change("/", private)?)
}

fn join(pid: u32) -> io::Result<()> {
    let open = |name: &str| File::open(format!("/proc/{pid}/ns/{name}"));
    let (user, mounts) = (open("user")?, open("mnt")?);
    if user.metadata()?.ino() != fs::metadata("/proc/self/ns/user")?.ino() {
        move_into_link_name_space(user.as_fd(), Some(LinkNameSpaceType::User))?;
    }
    Ok(move_into_link_name_space(mounts.as_fd(), Some(LinkNameSpaceType::Mount))?)
}

fn overlay(Overlay { lower, beneath, upper, work, .. }: &Overlay) -> io::Result<OwnedFd> {
    let mut lower = lower.iter().map(|dir| open_dir(dir)).collect::<Result<Vec<_>, _>>()?;
    // The kernel refuses a lower layer inside another one, but not inside an overlay of it.
    if let Some((dir, spare)) = beneath {
        rustix::mount::mount("none", spare, "tmpfs", MountFlags::empty(), None)?;
        let wrapped = mount_overlay(&[open_dir(dir)?, open_dir(spare)?], None)?;
        attach(&wrapped, Path::new(spare))?;
        lower.push(open_dir(spare)?);
    }
    mount_overlay(&lower, Some([open_dir(upper)?, open_dir(work)?]))
}

/// The layers are named by their descriptors, so no path needs escaping or is too long.
fn mount_overlay(lower: &[OwnedFd], upper: Option<[OwnedFd; 2]>) -> io::Result<OwnedFd> {
    let name = |dir: &OwnedFd| format!("/proc/self/fd/{}", dir.as_raw_fd());
    let context = rustix::mount::fsopen("overlay", FsOpenFlags::FSOPEN_CLOEXEC)?;
    let set = |key: &str, value: &str| rustix::mount::fsconfig_set_string(&context, key, value);
    set("lowerdir", &lower.iter().map(name).collect::<Vec<_>>().join(":"))?;
    set("index", "off")?;
    rustix::mount::fsconfig_set_flag(&context, "userxattr")?;
    if let Some([upper, work]) = &upper {
        set("upperdir", &name(upper))?;
        set("workdir", &name(work))?;
        // Without `volatile`, each unmount waits for the whole file system to be written to disk.
        rustix::mount::fsconfig_set_flag(&context, "volatile")?;
    }
    rustix::mount::fsconfig_create(&context)?;
    Ok(rustix::mount::fsmount(&context, FsMountFlags::FSMOUNT_CLOEXEC, MountAttrFlags::empty())?)
}

fn bind(from: &OsStr, writable: bool) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE;
    let tree = rustix::mount::open_tree(CWD, from, flags)?;
    if !writable {
        set_read_only(tree.as_fd(), "")?;
    }
    Ok(tree)
}

fn attach(tree: &OwnedFd, at: &Path) -> rustix::io::Result<()> {
    rustix::mount::move_mount(tree, "", CWD, at, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)
}

fn open_dir(path: &OsStr) -> rustix::io::Result<OwnedFd> {
    rustix::fs::open(path, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())
}

/// Makes the mount at `path` read-only, and every mount under it.
fn set_read_only(dir: BorrowedFd, path: &str) -> io::Result<()> {
    let attributes = libc::mount_attr {
        attr_set: libc::MOUNT_ATTR_RDONLY,
        attr_clr: 0,
        propagation: 0,
        userns_fd: 0,
    };
    let flags = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    let (dir, path, size) = (dir.as_raw_fd(), CString::new(path)?, size_of_val(&attributes));
    // SAFETY: mount_setattr only reads the path, and `size` bytes of the attributes.
    let status = unsafe {
        libc::syscall(libc::SYS_mount_setattr, dir, path.as_ptr(), flags, &attributes, size)
    };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Whether a directory of an overlay's layer hides those of the same name in the layers below.
pub fn is_opaque(dir: &Path) -> bool {
    let mut value = [0];
    rustix::fs::lgetxattr(dir, OPAQUE, &mut value).is_ok() && value == *b"y"
}

pub fn set_opaque(dir: &Path, opaque: bool) -> io::Result<()> {
    match (is_opaque(dir), opaque) {
        (false, true) => Ok(rustix::fs::lsetxattr(dir, OPAQUE, b"y", XattrFlags::empty())?),
        (true, false) => Ok(rustix::fs::lremovexattr(dir, OPAQUE)?),
        _ => Ok(()),
    }
}

/// Makes the entry of an overlay's layer that hides the same name in the layers below.
pub fn make_whiteout(path: &Path) -> io::Result<()> {
    match rustix::fs::mknodat(CWD, path, FileType::CharacterDevice, Mode::empty(), 0) {
        Ok(()) | Err(Errno::EXIST) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Every place at which something is mounted.
pub fn mount_points() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mounts").unwrap_or_default();
    let fields = table.split(|byte| *byte == b'\n').map(|line| line.split(|byte| *byte == b' '));
    fields.filter_map(|mut fields| fields.nth(1)).map(unescaped).collect()
}

/// The kernel writes a space, a tab, a line break or a backslash as a backslash and three octal digits.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |value, digit| value << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// The paths to which Unix sockets are bound.
pub fn socket_paths() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let path = |line: &[u8]| {
        let start = memchr::memmem::find(line, b" /")? + 1;
        Some(Path::new(OsStr::from_bytes(&line[start..])).to_owned())
    };
    table.split(|byte| *byte == b'\n').filter_map(path).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_point_may_have_spaces_and_backslashes_in_its_name() {
        assert_eq!(unescaped(br"/mnt/my\040disk\134a"), Path::new(r"/mnt/my disk\a"));
    }
}
