//! Java, Kotlin, Scala and Clojure.

use super::{BuildCache, Conventions, TestNames, ToolCache};

const GRADLE: &[&str] = &["build.gradle", "build.gradle.kts", "gradlew"];
const MAVEN_OR_SBT: &[&str] = &["build.sbt", "pom.xml"];

pub const JVM: Conventions = Conventions {
    name: "JVM",
    extensions: &["clj", "java", "kt", "scala"],
    tests: TestNames { stem_endings: &["Test", "Tests"], ..TestNames::NONE },
    build_caches: &[
        BuildCache::InProject(".gradle", GRADLE),
        BuildCache::InProject("build/classes", GRADLE),
        BuildCache::InProject("build/generated", GRADLE),
        BuildCache::InProject("build/intermediates", GRADLE),
        BuildCache::InProject("build/kotlin", GRADLE),
        BuildCache::InProject("build/resources", GRADLE),
        BuildCache::InProject("target/classes", MAVEN_OR_SBT),
        BuildCache::InProject("target/generated-sources", MAVEN_OR_SBT),
        BuildCache::InProject("target/maven-status", MAVEN_OR_SBT),
        BuildCache::InProject("target/streams", MAVEN_OR_SBT),
        BuildCache::InProject("target/test-classes", MAVEN_OR_SBT),
    ],
    tool_caches: &[
        ToolCache {
            folders: &[".tmp", "caches", "daemon", "native", "notifications", "workers", "wrapper"],
            ..ToolCache::new(GRADLE, "GRADLE_USER_HOME", ".gradle")
        },
        ToolCache {
            folders: &["repository", "wrapper"],
            ..ToolCache::new(&["pom.xml"], "MAVEN_USER_HOME", ".m2")
        },
    ],
    ..Conventions::NONE
};
