import pytest

from tests.support.unity import USINGS, GameObject, UnityProject, agent_source, behavior

MEMBERS = """Rigidbody rb; Rigidbody2D flat; HingeJoint hinge; public Transform target; Vector3? last; bool done;
    const int Rays = 3; enum Mode { Idle, Run, Hide } Mode mode; float[] hits = new float[Rays + 1];
    List<Transform> seen = new(); Mystery other; Vector3 Ahead => transform.forward; int reach = 2;
    float Speed() { return rb.velocity.magnitude; } void Grow() { reach++; seen.Add(target); }
    void Add(VectorSensor s, Transform t) { s.AddObservation(t.localPosition.x); s.AddObservation(t.rotation); }"""


def observed(code, members=MEMBERS, fields="", project=None):
    source = agent_source(code.replace("ADD", "sensor.AddObservation"), members=" ".join(members.split()))
    (agent,) = (project or UnityProject()).agent(source, fields=fields).lint()["agents"]
    return agent["observation_count"], [each["expression"] for each in agent["observations"]]


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("", 0),
        ("ADD(rb.velocity); ADD(flat.velocity); ADD(hinge.velocity);", 6),
        ("ADD(hinge.limits.min); ADD(GetComponent<Collider>().bounds.min);", 4),
        ("ADD(transform.localRotation); ADD(done); ADD((int)mode); ADD(done ? 1 : 0);", 7),
        ("var d = (target.position - transform.position).normalized; ADD(d / 2f); ADD(d.x * 2);", 4),
        ("ADD(transform.rotation * Vector3.up); ADD(Vector3.Distance(Ahead, last.Value)); ADD(last.Value);", 7),
        ("ADD(Ahead); ADD(Speed()); ADD(Mathf.Clamp01(other.Size));", 5),
        ("sensor.AddOneHotObservation((int)mode, System.Enum.GetValues(typeof(Mode)).Length);", 3),
        ("ADD(hits); foreach (var hit in hits) ADD(hit);", 8),
        ("for (int x = -1; x <= 1; x++) for (int y = 0; y < Rays; y += 2) ADD(x * y);", 6),
        ("for (int i = 0; i < 5; i++) { if (i == 2) continue; if (i == 4) break; ADD(i); }", 3),
        ("if (target == null) return; ADD(target.position);", 3),
        ("if (target != null && rb) { ADD(target.position); } ADD(done);", 4),
        ("if (done) ADD(Ahead); else { ADD(0f); ADD(Vector2.zero); }", 3),
        ("if (done) { ADD(new float[4]); return; } ADD(Ahead); ADD(1);", 4),
        ("switch (mode) { case Mode.Idle: case Mode.Run: ADD(1); break; default: ADD(0); break; }", 1),
        ("Add(sensor, target); Add(sensor, transform); base.CollectObservations(sensor);", 10),
        ("sensor?.AddObservation(Ahead); // ADD(Ahead);\n /* ADD(1); */", 3),
        ("ADD(target);", 1),
        ("ADD(Ahead * flat.velocity);", 2),
        ("ADD(Ahead / flat.velocity); ADD(flat.velocity * Ahead); ADD(2 * Ahead * Vector2.one);", 6),
        ("ADD(transform.rotation * flat.velocity); ADD(Ahead * flat.velocity.x);", 6),
        ("Vector2? aim = null; ADD(aim ?? Ahead);", 2),
        ("Matrix4x4 turn = default; ADD(turn * Ahead);", None),
        ("sensor.AddOneHotObservation(range: 5, observation: 2);", 5),
        ("sensor.AddOneHotObservation(observation: 2, range: 5); sensor.AddOneHotObservation(1, range: 4);", 9),
        ("Add(t: target, s: sensor);", 5),
        ("ADD(done); Debug.Log(sensor.ObservationSize());", 1),
        ("Two(sensor); void Two(VectorSensor sensor) { ADD(Vector2.up); } ADD(done);", 3),
        ("Two(); void Two() { ADD(Vector2.up); } ADD(done);", None),
    ],
)
def test_the_count_follows_the_code(code, count):
    assert observed(code)[0] == count


def test_named_arguments_go_to_their_parameters():
    assert observed("ADD(new Vector2(y: reach, x: Speed()));")[1] == ["Speed()", "reach"]
    overloads = """void Put(VectorSensor s, Vector2 a, float b) { s.AddObservation(a); }
        void Put(VectorSensor s, float a, Vector2 b) { s.AddObservation(a); }"""
    assert observed("Put(sensor, b: Vector2.up, a: 1f);", members=overloads)[0] == 1


def test_an_operator_of_the_users_own_has_no_known_type():
    assert observed("ADD(grid * Vector3.up);", members="struct Grid { } Grid grid;")[0] is None


@pytest.mark.parametrize(
    "code",
    [
        "ADD(other.velocity);",
        "ADD(other.Scale * 2f);",
        "foreach (var each in seen) ADD(each.position);",
        "for (int i = 0; i < reach; i++) ADD(i);",
        "for (int i = 0; i < 4; i++) { ADD(i); i += reach; }",
        "for (int i = 0; i < 4; i++) { if (done) return; ADD(i); }",
        "for (int i = 0; i < 4; i++) if (target.GetChild(i).GetComponent<HingeJoint>() != null) ADD(i);",
        "while (reach > 0) ADD(reach--);",
        "if (done) ADD(Ahead);",
        "if (done) ADD(Ahead); else ADD(1);",
        "if (target == null) { ADD(0); return; } ADD(Ahead);",
        "seen.ForEach(each => ADD(each.position));",
        "other.Fill(sensor);",
        "var same = sensor; same.AddObservation(1);",
        "var list = new List<float> { 1 }; list.Add(2); ADD(list);",
        "\n#if UNITY_EDITOR\nADD(1);\n#endif\n",
        "ADD(Ahead +);",
    ],
)
def test_what_the_text_does_not_settle_has_no_count(code):
    count, known = observed(f"ADD(done); {code}")
    assert count is None
    assert known[:1] == ["done"] or "+)" in code


def test_values_are_named_as_in_the_code():
    code = """ADD(target.position - Ahead); ADD(new Vector2(rb.mass, Speed())); Add(sensor, target.parent);
        for (int i = 0; i < 2; i++) { float near = hits[i]; ADD(hits[i + 1]); ADD(near); }
        sensor.AddOneHotObservation((int)mode, 2); if (rb != null) ADD(this.rb.drag); else ADD(0f);"""
    assert observed(code)[1] == [
        *(f"(target.position - Ahead).{axis}" for axis in "xyz"),
        *("rb.mass", "Speed()", "target.parent.localPosition.x"),
        *(f"target.parent.rotation.{axis}" for axis in "xyzw"),
        *("hits[0 + 1]", "near #0", "hits[1 + 1]", "near #1", "mode == Idle", "mode == Run", "rb.drag"),
    ]


@pytest.mark.parametrize(
    ("fields", "count"),
    [
        ("  useVector: 1\n  count: 5\n  goals:\n  - {fileID: 1}\n  - {fileID: 2}\n  spare: {fileID: 4}\n", 14),
        ("  useVector: 1\n  goals: []\n  spare: {fileID: 4}\n", 5),
        ("  useVector: 0\n", 0),
        ("  useVector: 1\n  goals: []\n  spare: {fileID: 0}\n", None),
    ],
)
def test_the_inspector_beats_the_initial_value(fields, count):
    members = "public bool useVector; [SerializeField] int count = 2; public Transform[] goals; public Transform spare;"
    code = """if (!useVector) return; for (int i = 0; i < count; i++) ADD(i);
        foreach (var goal in goals) ADD(goal.position); if (spare != null) ADD(spare.position);"""
    assert observed(code, members, fields)[0] == count


def test_a_field_that_another_script_sets_is_not_trusted():
    project = UnityProject()
    case = ("for (int i = 0; i < count; i++) ADD(i);", "public int count = 2;", "  count: 4\n", project)
    assert observed(*case)[0] == 4
    project.script("class Area : MonoBehaviour { CarAgent car; void Awake() { car.count = 9; } }", "Area")
    assert observed(*case)[0] is None


def test_base_classes_partial_classes_and_other_scripts_are_followed():
    project = UnityProject()
    base = """namespace Game { public abstract class Base : Unity.MLAgents.Agent {
        public override void CollectObservations(VectorSensor s) { s.AddObservation(StepCount); More(s); }
        protected abstract void More(VectorSensor s); } }"""
    project.script(base, "Base")
    project.script(
        "class Single<T> { public static T Instance; } class Track : Single<Track> { public Vector2 End; }", "Track"
    )
    project.script(
        "partial class CarAgent { override void More(VectorSensor s) => s.AddObservation(Track.Instance.End); }",
        "More",
    )
    source = f"{USINGS}using Game;\npartial class CarAgent : Base {{ }}"
    (agent,) = project.agent(source).lint()["agents"]
    assert [(each["expression"], each["script"], each["line"]) for each in agent["observations"]] == [
        ("StepCount", "Assets/Scripts/Base.cs", 2),
        ("Track.Instance.End.x", "Assets/Scripts/More.cs", 1),
        ("Track.Instance.End.y", "Assets/Scripts/More.cs", 1),
    ]


@pytest.mark.parametrize(
    ("more", "count"),
    [("", 5), ("void OnEpisodeBegin() { rig.Attach(leg); }", None), ("void Drop() { rig.limbs.Clear(); }", None)],
)
def test_a_list_that_is_filled_once_at_the_start_is_counted(more, count):
    project = UnityProject()
    rig = """class Limb { public Rigidbody rb; } class Rig : MonoBehaviour {
        [HideInInspector] public List<Limb> limbs = new List<Limb>();
        public void Attach(Transform t) {
            var limb = new Limb { rb = t.GetComponent<Rigidbody>() }; limbs.Add(limb); } }"""
    project.script(rig, "Rig")
    members = f"""Rig rig; public Transform body, arm, leg; {more}
        public override void Initialize() {{ rig.Attach(body); rig.Attach(arm); rig.Attach(leg); }}"""
    code = "foreach (var limb in rig.limbs) { ADD(limb.rb.mass); if (limb.rb.transform != body) ADD(limb.rb.drag); }"
    assert observed(code, members, project=project)[0] == count


@pytest.mark.parametrize(
    ("lanes", "more", "count"),
    [([5], "", 7), ([5, 5], "", 7), ([5, 6], "", None), ([], "", None), ([5], "void Widen() { lanes++; }", None)],
)
def test_another_scripts_fields_are_those_of_the_scene_if_its_copies_agree(lanes, more, count):
    project = UnityProject()
    road = project.script(
        f"class Road : MonoBehaviour {{ public int lanes = 3; public Transform[] gates; {more} }}", "Road"
    )
    code = "for (int i = 0; i < road.lanes; i++) sensor.AddObservation(i);"
    code += "foreach (var gate in road.gates) sensor.AddObservation(gate.position.x);"
    car = GameObject("Car", behavior(), (project.script(agent_source(code, members="Road road;")), ""))
    gates = "  gates:\n  - {{fileID: 1{0}}}\n  - {{fileID: 2{0}}}\n"
    roads = [GameObject("Road", (road, f"  lanes: {each}\n{gates.format(n)}")) for n, each in enumerate(lanes)]
    project.asset("Main.unity", car, *roads)
    assert [each["observation_count"] for each in project.lint()["agents"]] == [count]


def test_a_class_of_the_users_that_is_called_agent_is_no_agent():
    project = UnityProject()
    project.script("class Agent : MonoBehaviour { } class Guard : Agent { }", "Guard")
    assert project.lint()["agents"] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "cp949"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_script_reads_the_same_however_it_is_saved(encoding, newline):
    comment = (
        "// 목표까지의 거리와 방향을 관측한다" if encoding == "cp949" else "// La vitesse, déjà réduite à l'échelle"
    )
    source = agent_source(f"sensor.AddObservation(transform.position); {comment}")
    (agent,) = UnityProject().agent(source.replace("\n", newline).encode(encoding)).lint()["agents"]
    assert (agent["observation_count"], agent["observations"][0]["line"]) == (3, 8)
