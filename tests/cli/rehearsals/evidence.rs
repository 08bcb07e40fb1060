//! Results that are held against undisturbed runs, and the provider that SDKs meet.

use super::*;

/// The row of one drill of a job with four outputs.
#[track_caller]
fn row(job: &str, name: &str, exit: i32) -> Value {
    let flags = ["rehearse", "--json", "--expect-outputs", "4", "--drill", name];
    let project = project_of(job);
    let shared = project.shared("").display().to_string();
    let job = ["--writable", &shared, "--", "sh", "job.sh", &shared];
    let ran = project.truekill(&[&flags[..], &job].concat());
    ran.exits(exit).json()["rows"][0].take()
}

/// A job that runs `write` for each output `$f` that it lacks. Only its very first run is slow: that
/// one hangs wherever `write` calls `halt`, in the third item.
fn job(write: &str) -> String {
    format!(
        r#"mkdir -p outputs
        halt() {{ [ $i != 3 ] || [ -e ../halted ] || {{ touch ../halted; sleep 600; }}; }}
        for i in 1 2 3 4; do
            f=outputs/$i; [ ! -e $f ] || continue
            {write}
        done"#
    )
}

#[test]
fn an_output_that_the_kill_left_between_two_writes_fails_even_with_a_time_in_it() {
    for head in ["echo head", "date +%N"] {
        let row = row(&job(&format!("{head} >$f; halt; echo body >>$f")), "08", 2);
        assert!(requirements(&row, Some(false)).contains("1 of 4 outputs differ: outputs/3"));
    }
}

#[test]
fn a_count_that_the_resume_starts_again_fails() {
    let row = row(&job("halt; n=$((n + 1)); echo total $n >$f"), "08", 2);
    assert!(requirements(&row, Some(false)).contains("differ: outputs/3, outputs/4"), "{row:#}");
}

#[test]
fn outputs_that_differ_from_run_to_run_pass() {
    let row = row(&job("halt; echo made at $(date +%N) >$f"), "08", 0);
    assert!(requirements(&row, Some(true)).contains("4 in their words"), "{row:#}");
}

#[test]
fn a_date_that_turns_after_the_drill_is_no_difference() {
    let turning = "[ $i != 1 ] || echo >>../starts; halt
        echo day $(($(wc -l <../starts) > 1 || $(ls $1/*.turned 2>/dev/null | wc -l))) >$f";
    let turned = "\n[ $(wc -l <../starts) = 1 ] || touch $1/day.turned";
    row(&(job(turning) + turned), "08", 0);
}

#[test]
#[ignore = "needs curl"]
fn a_job_that_never_retries_does_not_pass_the_rate_limit() {
    let saved = row(&job("curl -s $LAB_PROVIDER_URL >$f"), "01", 2);
    assert!(requirements(&saved, Some(false)).contains("3 of 4 outputs differ"), "{saved:#}");
    let ignored = row(&job("curl -s $LAB_PROVIDER_URL; echo done >$f"), "01", 3);
    assert!(requirements(&ignored, None).contains("1 call answered"), "{ignored:#}");
}

#[test]
#[ignore = "needs curl"]
fn a_job_that_cannot_use_the_mocks_answers_is_not_failed_for_the_refusals() {
    let row =
        row(&job("curl -s --retry 5 $LAB_PROVIDER_URL | grep tool_use >$f || exit 9"), "01", 3);
    assert!(requirements(&row, None).contains("with no fault: exit 9"), "{row:#}");
}

const SDK_CALLS: &str = r#"
import anthropic, openai, pathlib, pydantic

class Review(pydantic.BaseModel):
    stars: int = pydantic.Field(ge=1)
    tags: list[str]

o, a = openai.OpenAI(max_retries=5), anthropic.Anthropic(max_retries=5)
chat = dict(model="m", messages=[{"role": "user", "content": "hi"}])
review = Review(stars=1, tags=["ok"])
vectors = o.embeddings.create(model="m", input=["a", "b"], dimensions=4).data
assert [sum(x * x for x in each.embedding) for each in vectors] == [1, 1]
assert len(o.chat.completions.create(**chat, n=2).choices) == 2
assert o.chat.completions.parse(**chat, response_format=Review).choices[0].message.parsed == review
assert o.responses.parse(model="m", input="hi", text_format=Review).output_parsed == review
assert o.responses.input_tokens.count(model="m", input="hi").input_tokens == 1
with o.responses.stream(model="m", input="hi") as stream:
    assert stream.get_final_response().output_text == "ok"
assert o.completions.create(model="m", prompt="hi").choices[0].text == "ok"
assert o.moderations.create(input="hi").results[0].categories.self_harm is False
assert o.images.generate(prompt="hi").data[0].b64_json.startswith("iVBOR")
assert o.audio.transcriptions.create(model="m", file=b"sound").text == "ok"
assert o.audio.speech.create(model="m", voice="alloy", input="hi").content
assert a.messages.parse(**chat, max_tokens=9, output_format=Review).parsed_output == review
assert a.messages.count_tokens(**chat).input_tokens == 1
with a.messages.stream(**chat, max_tokens=9) as stream:
    assert stream.get_final_text() == "ok"
for client in o, a:
    assert len(list(client.models.list())) == 1 and client.models.retrieve("m").id == "m"
pathlib.Path("outputs").mkdir()
pathlib.Path("outputs/all").write_text("answered")
"#;

#[test]
#[ignore = "needs the openai and anthropic packages for Python"]
fn the_sdks_get_each_everyday_call_answered_in_its_own_shape() {
    let project = Project::with(&[("job.py", SDK_CALLS)]);
    project.truekill(&["rehearse", "--drill", "01", "--", "python3", "job.py"]).exits(0);
}
