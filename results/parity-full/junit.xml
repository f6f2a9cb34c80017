<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite tests="27" failures="0" errors="5" name="widebench.parity">
    <testcase classname="widebench.parity" name="pca" time="1.167">
      <system-out>pca: pass (equal in its determined part; error 6.4e-15, tolerance 1e-08, R against itself 7.36e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lpe" time="17.636">
      <system-out>lpe: pass (equal in its determined part; error 5.38e-15, tolerance 1e-08, R against itself 7.8e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="pflpp" time="29.880">
      <error message="pflpp: not run (equal in distribution; error nan, tolerance 3, R against itself nan). A distribution needs at least 20 folds." />
    </testcase>
    <testcase classname="widebench.parity" name="rndproj" time="5.466">
      <system-out>rndproj: pass (identical; error 4.44e-16, tolerance 1e-08, R against itself 4.11e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="fscore" time="0.124">
      <system-out>fscore: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lsls" time="0.050">
      <error message="lsls: not run (equal in distribution; error nan, tolerance 3, R against itself nan). A distribution needs at least 20 folds." />
    </testcase>
    <testcase classname="widebench.parity" name="lfda" time="202.827">
      <error message="lfda: not run (equal in distribution; error nan, tolerance 3, R against itself nan). A distribution needs at least 20 folds." />
    </testcase>
    <testcase classname="widebench.parity" name="mmc" time="16.937">
      <system-out>mmc: pass (equal in its determined part; error 7.44e-15, tolerance 1e-08, R against itself 5.81e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="save" time="18.785">
      <system-out>save: pass (equal in its determined part; error 4.92e-14, tolerance 1e-08, R against itself 4.33e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="slpe" time="46.946">
      <error message="slpe: not run (equal in distribution; error nan, tolerance 3, R against itself nan). A distribution needs at least 20 folds." />
    </testcase>
    <testcase classname="widebench.parity" name="mds" time="32.887">
      <system-out>mds: pass (equal up to sign; error 1.42e-14, tolerance 1e-08, R against itself 3.44e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="mmds" time="32.391">
      <system-out>mmds: pass (equal up to sign; error 1.72e-14, tolerance 1e-08, R against itself 1.4e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lle" time="33.516">
      <system-out>lle: pass (equal in its determined part; error 3.56e-14, tolerance 1e-08, R against itself 3.83e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="npe" time="39.170">
      <system-out>npe: pass (equal up to sign; error 1.29e-12, tolerance 1e-08, R against itself 6.91e-13).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lea" time="64.157">
      <error message="lea: not run (equal in distribution; error nan, tolerance 3, R against itself nan). A distribution needs at least 20 folds." />
    </testcase>
    <testcase classname="widebench.parity" name="sne" time="0.238">
      <system-out>sne: pass (identical; error 7.34e-08, tolerance 0.001, R against itself 0.0204). Compared at widths 2 and 10, on at most 200 columns. R is known to stop at the paper's width; it did on 1 of 1 folds: * do.tsne : t-SNE not successful; having either Inf or NA values.</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="autoencoder" time="17.639">
      <system-out>autoencoder: pass (identical; error 2.3e-15, tolerance 1e-08, R against itself 1.94e-07).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="svmrfe" time="50.433">
      <system-out>svmrfe: pass (identical; error 0, tolerance 0, R against itself 0.0045). R's implementation: e1071 loop.</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="ros" time="0.008">
      <system-out>ros: pass (identical; error 0, tolerance 0, R against itself 1.1).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="rus" time="0.005">
      <system-out>rus: pass (identical; error 0, tolerance 0, R against itself 0.364).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="smote" time="0.080">
      <system-out>smote: pass (identical; error 0, tolerance 1e-08, R against itself 9.04e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="knn" time="0.005">
      <system-out>knn: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="svmg" time="0.106">
      <system-out>svmg: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="c45" time="1.586">
      <system-out>c45: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="rf" time="0.401">
      <system-out>rf: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="nbayes" time="0.458">
      <system-out>nbayes: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="outofsample" time="30.177">
      <system-out>outofsample: pass (identical; error 2.89e-15, tolerance 1e-08, R against itself 4.44e-14).</system-out>
    </testcase>
  </testsuite>
  <testsuite tests="1" failures="0" errors="0" name="widebench.recordings">
    <testcase classname="widebench.recordings" name="sne" time="0.423">
      <system-out>sne: pass (identical; error 0, tolerance 0.001, R against itself 0.0204).</system-out>
    </testcase>
  </testsuite>
</testsuites>