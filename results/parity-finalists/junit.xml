<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite tests="6" failures="0" errors="0" name="widebench.parity">
    <testcase classname="widebench.parity" name="fscore" time="0.213">
      <system-out>fscore: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="mmc" time="18.952">
      <system-out>mmc: pass (equal in its determined part; error 2.93e-14, tolerance 1e-08, R against itself 1.04e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="svmrfe" time="48.228">
      <system-out>svmrfe: pass (identical; error 0, tolerance 0, R against itself 0.0045). R's implementation: e1071 loop.</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="ros" time="0.003">
      <system-out>ros: pass (identical; error 0, tolerance 0, R against itself 1.1).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="knn" time="0.006">
      <system-out>knn: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="svmg" time="0.095">
      <system-out>svmg: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
  </testsuite>
</testsuites>