using System.Collections;
using UnityEngine;
using UnityEngine.AI;

// Walks from post to post, and rests at each. examples/unity_patrol.py does the same in Python.
public class Sentry : MonoBehaviour
{
    public Transform[] posts;
    public float restSeconds = 1;

    IEnumerator Start()
    {
        var agent = GetComponent<NavMeshAgent>();
        while (posts.Length > 0)
        {
            foreach (var post in posts)
            {
                agent.SetDestination(post.position);
                yield return new WaitUntil(() => !agent.pathPending && agent.remainingDistance < 0.1f);
                yield return new WaitForSeconds(restSeconds);
            }
        }
    }
}
