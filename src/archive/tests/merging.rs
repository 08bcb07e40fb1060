//! Shards joined into one archive, and those that are refused.

use super::*;
use crate::archive::event::{ProfileRecord, ScorePlan, Shard, Tree};

type Change = fn(&mut Start);

fn shard(root: &Path, index: u32, change: Change) -> Archive {
    let settings = Settings {
        score: Some(ScorePlan::default()),
        profiles: vec![ProfileRecord::default()],
        seed: index.into(),
        jobs: index,
        ..Settings::default()
    };
    let mut start = Start { shard: Some(Shard { index, of: 3 }), settings, ..start("run") };
    change(&mut start);
    let writer = Writer::create(&Destination::Under(root.into()), &start, &[]).unwrap();
    Archive::open(writer.dir()).unwrap()
}

fn merged(root: &Path, archives: &[&Archive]) -> anyhow::Result<Archive> {
    let archives: Vec<Archive> = archives.iter().copied().cloned().collect();
    merge(&archives, &Destination::Under(root.into()))
}

#[test]
fn shards_are_joined_in_their_own_order_and_more_can_be_added() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    let [one, two, three] = [1, 2, 3].map(|index| shard(root, index, |_| {}));
    let some = merged(root, &[&three, &one]).unwrap();
    let all = merged(root, &[&two, &some]).unwrap();
    let ids: Vec<&str> = all.chains().map(|chain| &*chain.id).collect();
    assert_eq!(ids, [&one, &three, &some, &two, &all].map(Archive::id));
    let start = all.start();
    assert_eq!((start.merged, start.shard, start.settings.seed), (true, None, 1));
    assert!(verify(all.dir()).unwrap().is_empty());
    assert_error(merged(root, &[&some, &three]), "shard 3/3 is given twice");
    assert_error(merged(root, &[]), "no archive to merge");
}

#[test]
fn a_resumed_archive_holds_its_own_shard_whatever_it_carries() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    let [one, two] = [1, 2].map(|index| shard(root, index, |_| {}));
    let resumed = |shard| {
        let start = Start { shard, ..two.start().clone() };
        let writer = Writer::create(&Destination::Under(root.into()), &start, &[one.dir().into()]);
        Archive::open(writer.unwrap().dir()).unwrap()
    };
    assert_eq!(merged(root, &[&one, &resumed(two.start().shard)]).unwrap().chains().count(), 3);
    assert_error(merged(root, &[&resumed(None)]), "is a whole run, not a shard");
}

#[test]
fn what_is_not_another_shard_of_the_run_is_refused_with_the_difference() {
    let root = tempfile::tempdir().unwrap();
    let first = shard(root.path(), 1, |_| {});
    let same_fingerprint: [(&str, Change); 5] = [
        ("one is a rate and the other a score", |start| start.kind = Kind::Score),
        ("in 3 shards, and", |start| start.shard = Some(Shard { index: 2, of: 4 })),
        ("is a whole run", |start| start.shard = None),
        ("differ (min_score: null and 0.5).", |start| {
            start.settings.score.as_mut().unwrap().min_score = Some(0.5);
        }),
        ("differ (baseline: null and []).", |start| {
            start.settings.score.as_mut().unwrap().baseline = Some(Vec::new());
        }),
    ];
    for (cause, change) in same_fingerprint {
        assert_error(merged(root.path(), &[&first, &shard(root.path(), 2, change)]), cause);
    }

    let first = shard(root.path(), 1, |start| start.fingerprint = "other".into());
    let other_fingerprint: [(&str, Change); 5] = [
        ("(uncommitted changes), mutants or toolchains", |_| {}),
        ("and 9.9.9", |start| start.tool = "9.9.9".into()),
        ("different trees, at  and c.", |start| {
            start.tree = Some(Tree { commit: "c".into(), tree: "t".into(), dirty: Vec::new() });
        }),
        ("differ (command: \"\" and \"x\"; load: 0 and 2).", |start| {
            start.settings.command = "x".into();
            start.settings.profiles[0].load = 2;
        }),
        ("}] and []).", |start| start.settings.profiles.clear()),
    ];
    for (cause, change) in other_fingerprint {
        assert_error(merged(root.path(), &[&first, &shard(root.path(), 2, change)]), cause);
    }
}
