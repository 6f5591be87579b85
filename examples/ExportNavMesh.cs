// Exports the open scene's navmesh as an OBJ file.
//
// NOT RUN IN UNITY: this follows Unity's scripting interface, but has not been compiled or tested there.
//
// Put it in a folder named Editor, open a baked scene, and choose Tools > Export NavMesh as OBJ. Then:
//
//     mesh = navmesh.load("navmesh.obj", baked=True, agent_radius=0.5, step_height=0.75)
//
// Coordinates stay Unity's own, and areas become materials named area_N. Links and detail heights are lost,
// so open the NavMesh.asset itself where you can.

using System;
using System.IO;
using UnityEditor;
using UnityEngine;
using UnityEngine.AI;

public static class ExportNavMesh
{
    [MenuItem("Tools/Export NavMesh as OBJ")]
    private static void Export()
    {
        NavMeshTriangulation mesh = NavMesh.CalculateTriangulation();
        if (mesh.areas.Length == 0)
        {
            EditorUtility.DisplayDialog("Export NavMesh", "The open scene has no baked navmesh.", "OK");
            return;
        }

        string path = EditorUtility.SaveFilePanel("Export NavMesh", "", "navmesh", "obj");
        if (path.Length == 0)
            return;

        using (var file = new StreamWriter(path))
        {
            // Invariant keeps the decimal point in every locale, and G9 keeps all of a float.
            foreach (Vector3 v in mesh.vertices)
                file.WriteLine(FormattableString.Invariant($"v {v.x:G9} {v.y:G9} {v.z:G9}"));

            int[] corners = mesh.indices;
            for (int t = 0; t < mesh.areas.Length; t++)
            {
                if (t == 0 || mesh.areas[t] != mesh.areas[t - 1])
                    file.WriteLine($"usemtl area_{mesh.areas[t]}");
                file.WriteLine($"f {corners[3 * t] + 1} {corners[3 * t + 1] + 1} {corners[3 * t + 2] + 1}");
            }
        }
        Debug.Log($"Exported {mesh.areas.Length} triangles to {path}");
    }
}
