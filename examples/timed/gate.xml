<?xml version="1.0" encoding="utf-8"?>
<nta>
  <declaration>// Two couriers share one loading gate. Times are minutes.
const int COURIERS = 2;
typedef int[1,COURIERS] courier_t;

urgent chan enter[courier_t];
chan leave;</declaration>
  <template>
    <name>Courier</name>
    <parameter>const courier_t id</parameter>
    <declaration>clock x;</declaration>
    <location id="id0" x="0" y="0">
      <name x="17" y="-17">away</name>
    </location>
    <location id="id1" x="0" y="136">
      <name x="17" y="119">waiting</name>
    </location>
    <location id="id2" x="0" y="272">
      <name x="17" y="255">loading</name>
      <label kind="invariant" x="17" y="272">x &lt;= 10</label>
    </location>
    <init ref="id0"/>
    <transition>
      <source ref="id0"/>
      <target ref="id1"/>
      <label kind="guard" x="8" y="51">x &gt;= 30</label>
      <label kind="assignment" x="8" y="68">x = 0</label>
    </transition>
    <transition>
      <source ref="id1"/>
      <target ref="id2"/>
      <label kind="synchronisation" x="8" y="187">enter[id]?</label>
      <label kind="assignment" x="8" y="204">x = 0</label>
    </transition>
    <transition>
      <source ref="id2"/>
      <target ref="id0"/>
      <label kind="guard" x="-136" y="110">x &gt;= 5</label>
      <label kind="synchronisation" x="-136" y="127">leave!</label>
      <label kind="assignment" x="-136" y="144">x = 0</label>
      <nail x="-68" y="272"/>
      <nail x="-68" y="0"/>
    </transition>
  </template>
  <template>
    <name>Gate</name>
    <location id="id3" x="0" y="0">
      <name x="17" y="-17">free</name>
    </location>
    <location id="id4" x="0" y="136">
      <name x="17" y="119">taken</name>
    </location>
    <init ref="id3"/>
    <transition>
      <source ref="id3"/>
      <target ref="id4"/>
      <label kind="select" x="8" y="51">c : courier_t</label>
      <label kind="synchronisation" x="8" y="68">enter[c]!</label>
    </transition>
    <transition>
      <source ref="id4"/>
      <target ref="id3"/>
      <label kind="synchronisation" x="-127" y="59">leave?</label>
      <nail x="-68" y="136"/>
      <nail x="-68" y="0"/>
    </transition>
  </template>
  <system>system Courier, Gate;</system>
  <queries>
    <query>
      <formula>A[] not (Courier(1).loading &amp;&amp; Courier(2).loading)</formula>
      <comment>One at a time.</comment>
    </query>
    <query>
      <formula>Courier(1).waiting --&gt; Courier(1).loading</formula>
      <comment>Whoever waits gets in.</comment>
    </query>
    <query>
      <formula>sup{Courier(1).waiting}: Courier(1).x</formula>
      <comment>The longest wait.</comment>
    </query>
  </queries>
</nta>
