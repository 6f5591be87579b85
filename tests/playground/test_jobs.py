from navmesh.playground.jobs import Job, Jobs


def test_a_run_of_one_topic_leaves_its_last_job_and_the_order_holds():
    jobs = Jobs()
    for work, topic in [("a", "drag"), ("b", "drag"), ("c", None), ("d", None), ("e", "drag")]:
        jobs.put(Job(print, work, topic))
    assert [job.work for job in iter(lambda: jobs.take(0), None)] == ["b", "c", "d", "e"]


def test_a_delayed_job_waits_for_its_replacement():
    jobs = Jobs()
    jobs.put(Job(print, "first", "bake", delay=1000))
    assert jobs.take(0.01) is None
    jobs.put(Job(print, "second", "bake", delay=0.01))
    assert jobs.take(60).work == "second"
